/** What placing must never do: lose code, put it elsewhere, or take back the user's work. */
import assert from 'node:assert/strict';
import { textsAfter } from '../../../core/aids/placing/place';
import { reviewOf } from '../../../core/changes/review';
import { type Scripted, useScripts } from '../../support/scripted';
import { tempWorkspace } from '../../support/temp-workspace';

const fenced = (code: string, language = 'js') => `\`\`\`${language}\n${code}\n\`\`\``;

async function placed(files: Record<string, string>, prompt: string, answer: string, endLine = 999) {
  const shown = Object.keys(files).map((path) => ({ path, startLine: 1, endLine }));
  return Object.fromEntries(await textsAfter({ prompt, answer, shown }, (await tempWorkspace(files)).open()));
}

describe('placed code', () => {
  const fn = (body: string) => `function f(a) {\n${body}\n}`;
  const KEPT: [string, string, string, string?][] = [
    ['a space in a template', fn('  return `${a}b`;'), fn('  return `${a} b`;')],
    ['a space in a pattern', fn('  return a.split(/,/);'), fn('  return a.split(/, /);')],
    ['a space between words', fn('  returna;'), fn('  return a;')],
    [
      'a comma that makes a tuple',
      'def f(a):\n    return (\n        a\n    )',
      'def f(a):\n    return (a,)',
      'a.py',
    ],
    ['a return joined to its value', fn('  return\n  a;'), fn('  return a;')],
    ['a line that goes on with a star', fn('  return a\n    * 2;'), fn('  return a\n    * 3;')],
    ['code after a comment', fn('  /* a */ a += 1;\n  return a;'), fn('  /* a */ a += 2;\n  return a;')],
    [
      'a heading in a string',
      'def f(a):\n    return """\n# Old\n"""',
      'def f(a):\n    return """\n# New\n"""',
      'a.py',
    ],
    [
      'a line that looks like a file name',
      'def f(a):\n    return """\nold\n"""',
      'def f(a):\n    return """\nsetup.py\n"""',
      'a.py',
    ],
  ];
  for (const [what, before, after, path = 'a.js'] of KEPT) {
    it(`keeps ${what}`, async () =>
      assert.deepEqual(await placed({ [path]: `${before}\n` }, 'Fix f.', fenced(after)), {
        [path]: `${after}\n`,
      }));
  }

  it('keeps a comment that the model dropped between two changed lines', async () => {
    const files = { 'a.js': fn('  a += 1;\n  // Why.\n  return a + 1;') };
    assert.match((await placed(files, 'Fix f.', fenced(fn('  a += 2;\n  return a + 2;'))))['a.js']!, /Why/);
  });

  it('keeps what shares a line with the definition', async () => {
    const texts = await placed({ 'a.js': 'const min = 1, max = 2;\n' }, 'Fix max.', fenced('const max = 3;'));
    assert.match(texts['a.js'] ?? 'min', /min/);
  });

  it('keeps the way in which a function is exported', async () => {
    const files = { 'a.js': 'exports.f = function (a) {\n  return a;\n};\n' };
    assert.match(
      (await placed(files, 'Fix f.', fenced(fn('  return a + 1;'))))['a.js'] ?? 'exports.f',
      /exports\.f/,
    );
  });

  it('takes no example of use for the change', async () => {
    const files = { 'a.js': `const limit = 10;\n${fn('  return a;')}\n` };
    const answer = `${fenced(fn('  return a + 1;'))}\nFor example:\n${fenced('const limit = 3;\nconsole.log(f(limit));')}`;
    assert.deepEqual(await placed(files, 'Fix f.', answer), {
      'a.js': `const limit = 10;\n${fn('  return a + 1;')}\n`,
    });
  });

  it('is not half of a change', async () => {
    const g = (n: number) => `function g() {\n  return ${n};\n}\n`;
    const files = { 'a.js': `${fn('  return a;')}\n${g(1)}`, 'b.js': g(2) };
    assert.deepEqual(await placed(files, 'Fix f and g.', fenced(`${fn('  return -a;')}\n${g(3)}`)), {});
  });

  it('does not take one class for another', async () => {
    const cls = (name: string, n: number) => `class ${name} {\n  size() {\n    return ${n};\n  }\n}\n`;
    const texts = await placed({ 'a.js': cls('A', 1) }, 'Add a class B like A.', fenced(cls('B', 2)));
    assert.ok((texts['a.js'] ?? cls('A', 1)).includes(cls('A', 1)), texts['a.js']);
  });

  it('goes to the class that the model names', async () => {
    const cls = (name: string, n: number) => `class ${name} {\n  size() {\n    return ${n};\n  }\n}\n`;
    assert.deepEqual(await placed({ 'a.js': cls('A', 1) + cls('B', 1) }, 'Fix size.', fenced(cls('B', 2))), {
      'a.js': cls('A', 1) + cls('B', 2),
    });
  });

  it('keeps a docstring that the model dropped', async () => {
    const code = (n: number) => `def f(a):\n    """Why.\n\n    And how.\n    """\n    return ${n}\n`;
    assert.deepEqual(await placed({ 'a.py': code(1) }, 'Fix f.', fenced('def f(a):\n    return 2')), {
      'a.py': code(2),
    });
  });

  it('may be a heading of a document', async () =>
    assert.deepEqual(await placed({ 'a.md': '# Set up\n' }, 'Mend the title.', fenced('# Set it up')), {
      'a.md': '# Set it up\n',
    }));

  it('keeps the decorator once', async () => {
    const code = (n: number) => `@cache\ndef f(a):\n    return ${n}`;
    for (const answer of [code(2), code(2).slice(7)])
      assert.deepEqual(await placed({ 'a.py': code(1) }, 'Fix f.', fenced(answer)), { 'a.py': code(2) });
  });

  it('replaces no line that was not shown, by a search block either', async () => {
    const answer = '<<<<<<< SEARCH\nconst b = 1;\n=======\nconst b = 2;\n>>>>>>> REPLACE';
    assert.deepEqual(await placed({ 'a.js': 'const a = 1;\n\nconst b = 1;\n' }, 'Fix a.', answer, 1), {});
  });

  it('makes no file of a path that the prompt only mentions', async () => {
    const texts = await placed(
      { 'a.js': fn('  return a;') },
      'Make f write its result to out/log.txt.',
      fenced(fn("  return save('out/log.txt', a);")),
    );
    assert.deepEqual(Object.keys(texts), ['a.js']);
  });

  it('gives a new file its code, not the command before it', async () => {
    const answer = `${fenced('mkdir lib', 'sh')}\n${fenced('exports.b = 1;')}`;
    assert.deepEqual(await placed({}, 'Create lib/b.js.', answer), { 'lib/b.js': 'exports.b = 1;\n' });
  });
});

describe('a rename', () => {
  const files = {
    'a.js': 'const oldName = 4;\nconst half = oldName/2 + 8/oldName;\nrequire("./oldName");\n',
  };
  it('reaches a name beside a division, and leaves a path', async () =>
    assert.deepEqual(await placed(files, 'Rename oldName to newName.', 'newName'), {
      'a.js': 'const newName = 4;\nconst half = newName/2 + 8/newName;\nrequire("./oldName");\n',
    }));

  for (const [why, prompt] of [
    ['the new name is taken', 'Rename oldName to half.'],
    ['more is asked', 'Rename oldName to newName and make it 5.'],
    ['the old name is to stay', 'Rename oldName to newName, keeping an alias.'],
    ['it is meant for one folder', 'Rename oldName to newName in src/api.'],
  ] as const) {
    it(`is not carried out as text where ${why}`, async () =>
      assert.deepEqual(await placed(files, prompt, 'I use half, newName.'), {}));
  }
});

describe('a further try by a weak model', () => {
  const open = useScripts();
  const source = (n: number, note = 'one') => `function f() {\n  return ${n};\n}\n\n\n\n\n\n\n\n// ${note}\n`;
  const code = (n: number) => fenced(`function f() {\n  return ${n};\n}`);
  const start = () =>
    open({
      mode: 'build',
      files: { 'a.js': source(1) },
      model: { help: 'guided', protocol: 'text' },
      environment: {
        checks: { test: `node -e "process.exit(+!fs.readFileSync('a.js','utf8').includes('3'))"` },
      },
      replies: [code(2), code(3)],
    });

  it('keeps what the user typed into the proposal', async () => {
    const t = await start();
    await t.ask('Change f in a.js to return three.');
    await t.go({ type: 'review.edit', path: 'a.js', text: source(2, 'mine') });
    await t.approve();
    assert.equal((await t.yes()).status, 'done');
    assert.equal(t.read('a.js'), source(3, 'mine'));
  });

  it('goes on from the hunks that were accepted, when another is rejected with a reason', async () => {
    const both = (f: number, g: number) => `${source(f)}function g() {\n  return ${g};\n}\n`;
    const t = await open({
      mode: 'build',
      files: { 'a.js': both(1, 1) },
      model: { help: 'guided', protocol: 'text' },
      replies: [fenced(both(2, 2)), fenced('function g() {\n  return 3;\n}')],
    });
    await t.session.send({ type: 'attach', attachment: { kind: 'file', path: 'a.js' } });
    await t.ask('Change f and g.');
    const [{ hunks }] = await reviewOf(t.session.state.tasks[0].attempt.staged);
    await t.go({ type: 'review.judge', hunks: [hunks[0].id], verdict: 'accepted' });
    await t.go({ type: 'review.judge', hunks: [hunks[1].id], verdict: 'rejected', reason: 'Make it 3.' });
    assert.deepEqual([(await t.yes()).status, t.read('a.js')], ['done', both(2, 3)]);
  });

  it('adds to the code that was written while a message waited', async () => {
    const g = (n: number) => `function g() {\n  return ${n};\n}\n`;
    const interrupted = async () => {
      await t.session.send({ type: 'prompt', text: 'Also change g.' });
      return code(2);
    };
    const t: Scripted = await open({
      mode: 'build',
      files: { 'a.js': source(1) + g(1) },
      model: { help: 'guided', protocol: 'text' },
      replies: [interrupted, fenced(g(5))],
    });
    await t.session.send({ type: 'attach', attachment: { kind: 'file', path: 'a.js' } });
    assert.deepEqual([(await t.askYes('Change f.')).status, t.read('a.js')], ['done', source(2) + g(5)]);
  });

  it('keeps what the user wrote meanwhile', async () => {
    const t = await start();
    await t.ask('Change f in a.js to return three.');
    await t.approve();
    t.server.always(code(3));
    await t.session.send({
      type: 'approve',
      fingerprint: (await t.asking()).question.fingerprint,
      standing: true,
    });
    while (!t.session.state.tasks.at(-1)!.attempt.repairAsked) await t.session.step();
    t.write('a.js', source(2, 'mine'));
    await t.yes();
    assert.match(t.read('a.js'), /mine/);
  });
});

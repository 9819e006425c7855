import assert from 'node:assert/strict';
import { call, calling, patch, read, type Script, useScripts } from '../../support/scripted';

const files = {
  'src/slug.js': "function slugify(title) {\n  return title.toLowerCase().replace(/\\s+/g, '-');\n}\n",
  'src/long.js': `function tidyUp() {}\n${'\n'.repeat(200)}// end\n`,
  'src/port.js': "const LISTEN_PORT = 8080;\nwriteFile('out/report.json');\n",
};
const WHERE = 'Where is slugify defined?';
const RIGHT = '`slugify` is defined in src/slug.js:1.';

describe('the evidence gate', () => {
  const open = useScripts();
  const start = (script: Script) => open({ files, ...script, model: { help: 'standard', ...script.model } });

  const INVENTED: [string, string, string][] = [
    ['a path', 'It is in src/text.js:1.', 'src/text.js:1'],
    ['a bare file name', 'It is in text.js:1.', 'text.js:1'],
    ['a line', 'It is in src/slug.js:99.', 'src/slug.js:99'],
    ['the end of a range', 'It is in `src/slug.js`, lines 1-100.', 'src/slug.js:1-100'],
    ['line 0', 'It is in src/slug.js:0.', 'src/slug.js:0'],
  ];
  for (const [what, answer, named] of INVENTED) {
    it(`sends back an answer that invents ${what}`, async () => {
      const t = await start({ replies: [answer, RIGHT] });
      const { status, answer: final } = await t.ask(WHERE);
      assert.deepEqual([status, final], ['done', RIGHT]);
      assert.ok(t.sent().includes(`There is no ${named}.`), t.sent());
    });
  }

  for (const turnBudget of [1, 12]) {
    it(`shows an answer that stays invented as ungrounded, with a budget of ${turnBudget}`, async () => {
      const t = await start({ turnBudget });
      t.server.always('It is in src/text.js:1.');
      const { status, answer, failure, turns } = await t.ask(WHERE);
      assert.deepEqual(
        [status, answer, failure?.code],
        ['escalated', 'It is in src/text.js:1.', 'ungrounded'],
      );
      assert.match(failure!.cause, /src\/text\.js/);
      assert.equal(turns, Math.min(turnBudget, 3));
    });
  }

  it('sends back a line that exists, and that the model never saw', async () => {
    const t = await start({
      model: { help: 'off' },
      replies: [
        calling(call('read_file', { path: 'src/long.js', start_line: 1, end_line: 5 })),
        '`tidyUp` is defined in src/long.js:150.',
        'It is in src/long.js:1.',
      ],
    });
    const { status, turns } = await t.ask('Where is tidyUp defined?');
    assert.deepEqual([status, turns], ['done', 3]);
    assert.match(t.sent(), /You cite src\/long\.js:150 without having read it\./);
  });

  it('takes a bare file name for the namesake that was read', async () => {
    const t = await start({
      files: { 'index.js': 'one;\n', 'lib/router/index.js': 'step;\n'.repeat(230) },
      model: { help: 'off' },
      replies: [calling(read('lib/router/index.js')), 'The loop is at `index.js:224`.'],
    });
    const { status, turns, unknown } = await t.ask("Where is the router's loop?");
    assert.deepEqual([status, turns, unknown], ['done', 2, []]);
  });

  it('marks no name that the workspace has, read or not, and no ignored or secret file', async () => {
    const t = await start({
      files: { ...files, '.gitignore': 'gen/\n', 'gen/client.js': '\n', 'certs/tls.key': 'x\n' },
      model: { help: 'off' },
      replies: [
        calling(read('src/slug.js')),
        'See `LISTEN_PORT` in src/port.js, gen/client.js, `gen/` and certs/tls.key.',
      ],
    });
    const { status, unknown, remarks } = await t.ask(WHERE);
    assert.deepEqual([status, unknown, remarks], ['done', [], []]);
  });

  it('marks the names of the final answer only', async () => {
    const t = await start({ replies: ['`loadGhost` is in src/slug.js:99.', RIGHT] });
    assert.deepEqual((await t.ask(WHERE)).unknown, []);
  });

  for (const [prompt, answer, ...unknown] of [
    ['What is at src/ghost.js:12, beside slugify?', 'A loop is at src/ghost.js:12.', 'src/ghost.js:12'],
    ['What is at src/slug.js:99?', 'A loop is at src/slug.js:99.', 'src/slug.js:99'],
    ['What is at line 99 of src/slug.js?', 'There is no slug.js:99.', 'slug.js:99'],
    ['Is slugify called at src/long.js:150?', 'Not at src/long.js:150.'],
  ]) {
    it(`marks ${unknown[0] ?? 'nothing'} in an answer that repeats the place of "${prompt}"`, async () => {
      const t = await start({ model: { help: 'off' }, replies: [calling(read('src/slug.js')), answer] });
      const result = await t.ask(prompt);
      assert.deepEqual([result.status, result.turns, result.unknown], ['done', 2, unknown]);
    });
  }

  for (const [prompt, status] of [
    ['Hello.\nWhere does the server start?\nThanks.', 'escalated'],
    ['Where does the server start?\n```\n```', 'escalated'],
    ['Where does the server start?\n```js\nlisten(LISTEN_PORT);\n```', 'done'],
  ]) {
    it(`ends ${status} with nothing to read but ${JSON.stringify(prompt)}`, async () => {
      const t = await start({ model: { help: 'off' } });
      t.server.always('It starts at src/port.js.').choosing('yes');
      assert.equal((await t.ask(prompt)).status, status);
    });
  }

  const SPELLINGS: [answer: string, end: 'sent back' | 'passed', ...unknown: string[]][] = [
    ['See `a.js`:400.', 'sent back'],
    ['See **a.js**:400.', 'sent back'],
    ['见a.js：400。', 'sent back'],
    ['a.js：400个字符。', 'passed'],
    ['See Makefile:99.', 'sent back'],
    ['See Dockerfile:1.', 'sent back'],
    ['See bin/run:99.', 'sent back'],
    ['See .gitignore:99.', 'sent back'],
    ['See Makefile:1 and bin/run:1.', 'passed'],
    ['See 文档/说明.md:99.', 'sent back'],
    ['定义在src/幽灵.js:1中。', 'sent back'],
    ['See src/призрак.js:1.', 'sent back'],
    ['定义在文档/说明.md:1中。', 'passed'],
    ['在src/目录下的app.js:1和a.js:1中，都是.js文件。', 'passed'],
    ['见`文档/幽灵.md`和`文档/说明.md`。', 'passed', '文档/幽灵.md'],
    ['See _src/app.js:1_, __a.js:1__ and _the end of a.js:1_.', 'passed'],
    ['See _src/app.js:99_.', 'sent back'],
    ['See __init__.py:1, which calls __init__.', 'passed'],
    ['It calls api.example.sh:8080.', 'passed', 'api.example.sh'],
    ['It calls localhost:8080 or 127.0.0.1:443, on node:18.', 'passed'],
    ['See deploy.prod.sh:8080.', 'sent back'],
    ['See ghost.sh:12.', 'sent back'],
  ];
  for (const [answer, end, ...unknown] of SPELLINGS) {
    it(`has ${end} "${answer}"`, async () => {
      const names =
        'a.js src/app.js Makefile bin/run .gitignore 文档/说明.md __init__.py deploy.prod.sh'.split(' ');
      const t = await start({
        files: Object.fromEntries(names.map((name) => [name, 'one\n'])),
        model: { help: 'off' },
        replies: [calling(...names.map(read)), answer],
      });
      const result = await t.ask('Where is it?');
      assert.deepEqual([result.turns > 2 ? 'sent back' : 'passed', result.unknown], [end, unknown]);
    });
  }

  it('holds a diagnosis to what was read', async () => {
    const t = await start({ mode: 'debug', model: { help: 'off' } });
    t.server.always('The database connection is closed too early, in src/port.js.');
    const { status, failure } = await t.ask('The tests fail, why?');
    assert.deepEqual([status, failure?.code, t.server.questions.length], ['escalated', 'ungrounded', 1]);
    assert.match(failure.cause, /read nothing/);
  });

  for (const [word, status, turns] of [
    ['no', 'done', 1],
    ['yes', 'escalated', 3],
    ['Perhaps', 'escalated', 3],
  ] as const) {
    it(`ends ${status} with nothing read, when the model says "${word}" to whether it speaks of the repository`, async () => {
      const t = await start({ model: { help: 'off' } });
      t.server.always('It starts at src/port.js.').choosing(word);
      const result = await t.ask('Where does a server start?');
      assert.deepEqual([result.status, result.turns], [status, turns]);
      assert.match(t.server.questions[0].body.messages.at(-1).content, /about this repository/);
    });
  }

  it('asks nothing once something was read', async () => {
    const t = await start({ replies: [RIGHT] });
    assert.deepEqual([(await t.ask(WHERE)).status, t.server.questions.length], ['done', 0]);
  });

  it("takes the account of an earlier task's change for no new claim", async () => {
    const t = await start({
      mode: 'build',
      replies: [calling(patch('src/port.js', '8080', '9090')), 'Done.'],
    });
    await t.askYes('Change the port to 9090');
    t.server.always('I changed `LISTEN_PORT` in src/port.js:1.').choosing('no', 'yes');
    assert.deepEqual([(await t.ask('What did you change?')).status, t.server.requests.length], ['done', 3]);
    assert.equal((await t.ask('Now change it to 7070')).failure?.code, 'no_change');
  });

  it('reads a cited file for the model that has not', async () => {
    const answer = 'See src/port.js:1.';
    const t = await start({ replies: [answer, answer] });
    const { status, evidence } = await t.ask(WHERE);
    assert.deepEqual([t.sent(0).includes('8080'), t.sent(1).includes('8080'), status], [false, true, 'done']);
    assert.ok(evidence.some(({ path }) => path === 'src/port.js'));
  });

  it('names the missing step where the runtime may not take it', async () => {
    const t = await start({
      model: { help: 'off' },
      replies: ['At the top of src/slug.js.', calling(read('src/slug.js')), RIGHT],
    });
    assert.equal((await t.ask(WHERE)).status, 'done');
    assert.match(t.sent(1), /Search the repository, then answer/);
  });

  it('counts a search that found nothing as a ground', async () => {
    const denial = 'There is no `renderFeed` beside `slugify`.';
    const searching = calling(call('search_text', { query: 'renderFeed' }));
    const looked = await start({ replies: [denial] });
    const unaided = await start({ model: { help: 'off' }, replies: [denial, searching, denial] });
    for (const [t, turns] of [
      [looked, 1],
      [unaided, 3],
    ] as const) {
      const result = await t.ask('Where is renderFeed?');
      assert.deepEqual([result.status, result.turns], ['done', turns]);
    }
  });

  it('does not let a name in the prompt pass for evidence', async () => {
    const t = await start({ replies: ['`renderFeed` sorts by date.'] });
    assert.deepEqual((await t.ask('How does renderFeed sort?')).unknown, ['renderFeed']);
  });

  const FINE: [string, string, string, Script?][] = [
    ['a greeting', 'Hello!', 'Hello. What shall we do?'],
    [
      'a general question',
      'What is a closure?',
      'A function with its scope, as `makeCounter()` in app.js shows.',
    ],
    ['a proposal', WHERE, `${RIGHT} You could move it to src/text.js as \`toSlug\`.`],
    ['a path that the code names', 'What is LISTEN_PORT beside?', 'It writes out/report.json.'],
    ['a library in a how-to', 'How do I set LISTEN_PORT from a file?', '`dotenv.config()` loads one.'],
    ['ideas', 'What tests are worth writing for `slugify`?', '`handlesEmptyTitle`, for test/slug.test.js.'],
    [
      'a helper that a plan describes',
      'Plan a change to `slugify`.',
      'The new logic lives in a helper, `truncateSlug`.',
      { mode: 'plan' },
    ],
    ['pasted code', 'Explain:\n```js\nconst fooBar = 1;\n```', '`fooBar` is one.'],
    [
      'a plan',
      'Plan a change to `slugify`.',
      '1. In src/slug.js call `fold_accents`.\n2. src/fold.js (new)',
      { mode: 'plan' },
    ],
  ];
  for (const [what, prompt, answer, script] of FINE) {
    it(`lets through ${what}`, async () => {
      const t = await start({ replies: [answer], ...script });
      t.server.choosing('no');
      const { status, turns } = await t.ask(prompt);
      assert.deepEqual([status, turns], ['done', 1]);
    });
  }

  it('lets a follow-up rest on what was read before, until that file changes', async () => {
    const t = await start({ model: { help: 'off' }, replies: [calling(read('src/slug.js')), RIGHT] });
    await t.ask(WHERE);
    t.server.always('`slugify` works on a string.');
    assert.equal((await t.ask('And what does it return?')).status, 'done');
    t.write('src/slug.js', 'function slugify() {}\n');
    assert.equal((await t.ask('And what does it take?')).failure?.code, 'ungrounded');
  });
});

describe('a name that the search does not find', () => {
  const open = useScripts();
  const hidden = {
    ...files,
    '.gitignore': 'generated/\n',
    'generated/client.js': 'exports.fetchLedger = 1;\n',
    '.env': 'fetchInvoice=1\n',
  };
  const DICTATED = /does not exist|whole repository|Begin your answer/;

  for (const help of ['guided', 'standard'] as const) {
    for (const name of ['fetchLedger', 'fetchInvoice']) {
      it(`is not denied: the model and the user are told what was left out (${name}, ${help})`, async () => {
        const t = await open({ files: hidden, model: { help, protocol: 'text' } });
        await t.ask(`Where is ${name} defined?`);
        const leftOut = /ignored \(generated\/\), secret and binary files/;
        assert.match(t.sent(0), leftOut);
        assert.doesNotMatch(t.sent(0), DICTATED);
        assert.match(JSON.stringify(t.session.transcript()), leftOut);
      });
    }

    it(`is not denied in an ignored folder that the prompt names (${help})`, async () => {
      const t = await open({ files: hidden, model: { help, protocol: 'text' } });
      await t.ask('Is fetchLedger defined in generated/?');
      assert.match(t.sent(0), /exports\.fetchLedger|left out ignored \(generated\/\)/);
      assert.doesNotMatch(t.sent(0), DICTATED);
    });
  }

  it('can be read where it is, and is then no unknown name', async () => {
    const replies = [calling(read('generated/client.js')), '`fetchLedger` is at generated/client.js:1.'];
    const t = await open({ files: hidden, model: { help: 'standard' }, replies });
    const { status, turns, unknown } = await t.ask('Is fetchLedger defined in generated/?');
    assert.deepEqual([status, turns, unknown], ['done', 2, []]);
  });
});

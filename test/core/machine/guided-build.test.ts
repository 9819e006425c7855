import assert from 'node:assert/strict';
import { type Script, useScripts } from '../../support/scripted';

const fenced = (code: string) => `Here it is:\n\`\`\`js\n${code}\n\`\`\``;

describe('a weak model in BUILD', () => {
  const open = useScripts();
  const build = async (path: string, source: string, replies: string[], script: Script = {}) => {
    const t = await open({
      mode: 'build',
      model: { help: 'guided', protocol: 'text' },
      files: { [path]: source },
      replies,
      ...script,
    });
    await t.session.send({ type: 'attach', attachment: { kind: 'file', path } });
    const { status } = await t.askYes();
    return { t, status, text: t.read(path) };
  };

  const PLACED: [string, string, string, string, string][] = [
    [
      'keeps the export and leaves out the example',
      'a.js',
      '// Adds.\nexport function add(a, b) {\n  return a - b;\n}\n',
      'function add(a, b) {\n  return a + b;\n}\nconst sum = add(1, 2);',
      '// Adds.\nexport function add(a, b) {\n  return a + b;\n}\n',
    ],
    [
      'brings a new helper along',
      'a.js',
      'function add(a) {\n  return a;\n}\n',
      'const STEP = 2;\nfunction add(a) {\n  return a + STEP;\n}',
      'const STEP = 2;\n\nfunction add(a) {\n  return a + STEP;\n}\n',
    ],
    [
      'indents a method, and keeps the rest of its class',
      'a.py',
      'class A:\n    def one(self):\n        return 1\n\n    def two(self):\n        return 1\n',
      'def two(self):\n    return 2',
      'class A:\n    def one(self):\n        return 1\n\n    def two(self):\n        return 2\n',
    ],
    [
      'takes off copied line numbers',
      'a.js',
      'const LIMIT = 1;\n',
      '1| const LIMIT = 5;',
      'const LIMIT = 5;\n',
    ],
  ];
  for (const [name, path, source, code, expected] of PLACED) {
    it(`has its code put in place: ${name}`, async () => {
      const { status, text } = await build(path, source, [fenced(code)]);
      assert.deepEqual([status, text], ['done', expected]);
    });
  }

  it('has its code put in place when it comes bare, under a copied heading', async () => {
    const { text } = await build('a.js', 'const LIMIT = 1;\n', ['a.js:1-1\nconst LIMIT = 5;']);
    assert.equal(text, 'const LIMIT = 5;\n');
  });

  it('is offered the tools when its code has no one place, and fails honestly', async () => {
    const source =
      'class A {\n  run() {\n    return 1;\n  }\n}\nclass B {\n  run() {\n    return 2;\n  }\n}\n';
    const { t, status, text } = await build('a.js', source, [
      fenced('class A {\n  run() {\n    return 3;\n  }\n}'),
    ]);
    assert.deepEqual([status, text], ['failed', source]);
    assert.deepEqual([t.sent(0).includes('apply_patch'), t.sent(1).includes('apply_patch(')], [false, true]);
  });

  it('repairs in the same way', async () => {
    const add = (operator: string) => `function add(a, b) {\n  return a ${operator} b;\n}`;
    const checks = { test: `node -e "process.exit(+!fs.readFileSync('a.js', 'utf8').includes('+'))"` };
    const { status, text } = await build('a.js', add('-'), [fenced(add('*')), fenced(add('+'))], {
      environment: { checks },
    });
    assert.deepEqual([status, text], ['done', add('+')]);
  });
});

import assert from 'node:assert/strict';
import { call, calling, read, type Script, useScripts } from '../../support/scripted';

const files = {
  'src/slug.js': "function slugify(title) {\n  return title.toLowerCase().replace(/\\s+/g, '-');\n}\n",
  'src/port.js': "const LISTEN_PORT = 8080;\nwriteFile('out/report.json');\n",
};
const WHERE = 'Where is slugify defined?';
const RIGHT = '`slugify` is defined in src/slug.js:1.';

describe('the evidence gate', () => {
  const open = useScripts();
  const start = (script: Script) => open({ files, ...script, model: { help: 'standard', ...script.model } });

  const INVENTED: [string, string, string][] = [
    ['a path', 'It is in src/text.js:1.', 'src/text.js'],
    ['a bare file name', 'It is in text.js.', 'text.js'],
    ['a line', 'It is in src/slug.js:99.', 'src/slug.js:99'],
    ['a symbol', 'It calls `stripAccents()`.', 'stripAccents'],
    ['a place for a real symbol', '`slugify()` is defined in src/port.js.', 'slugify in src/port.js'],
  ];
  for (const [what, answer, named] of INVENTED) {
    it(`sends back an answer that invents ${what}`, async () => {
      const t = await start({ replies: [answer, RIGHT] });
      const { status, answer: final } = await t.ask(WHERE);
      assert.deepEqual([status, final], ['done', RIGHT]);
      assert.ok(t.sent().includes(`Not in this repository: ${named}.`), t.sent());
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
      replies: ['At the top.', calling(read('src/slug.js')), RIGHT],
    });
    assert.equal((await t.ask(WHERE)).status, 'done');
    assert.match(t.sent(1), /Search the repository, then answer/);
  });

  it('takes "it does not exist" only after a search', async () => {
    const denial = 'There is no `renderFeed` in this repository.';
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
    const t = await start({});
    t.server.always('`renderFeed` sorts by date.');
    assert.equal((await t.ask('How does renderFeed sort?')).failure?.code, 'ungrounded');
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
      const { status, turns } = await t.ask(prompt);
      assert.deepEqual([status, turns], ['done', 1]);
    });
  }

  it('lets a follow-up rest on what was read before, until that file changes', async () => {
    const t = await start({ model: { help: 'off' }, replies: [calling(read('src/slug.js')), RIGHT] });
    await t.ask(WHERE);
    assert.equal((await t.ask('And what does it return?')).status, 'done');
    t.write('src/slug.js', '');
    assert.equal((await t.ask('And what does it take?')).failure?.code, 'ungrounded');
  });
});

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
    ['a path', 'It is in src/text.js:1.', 'src/text.js'],
    ['a bare file name', 'It is in text.js.', 'text.js'],
    ['a line', 'It is in src/slug.js:99.', 'src/slug.js:99'],
    ['line 0', 'It is in src/slug.js:0.', 'src/slug.js:0'],
    ['a line in brackets', 'It is in `src/slug.js` (L99).', 'src/slug.js:99'],
    ['a line under its file', '**File:** `src/slug.js`\n**Line:** 99', 'src/slug.js:99'],
    ['a line apart from its file', 'In `src/slug.js`, it is defined on line 99.', 'src/slug.js:99'],
    ['the end of a range', 'It is in `src/slug.js`, lines 1-100.', 'src/slug.js:99'],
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

  it('sends back a symbol that is put at a far line, which the model never saw', async () => {
    const t = await start({
      replies: ['`tidyUp` is defined in src/long.js:150.', 'It is in src/long.js:1.'],
    });
    assert.equal((await t.ask('Where is tidyUp defined?')).turns, 2);
    assert.match(t.sent(), /Not in this repository: tidyUp at src\/long\.js:150\./);
  });

  it('holds a diagnosis to what was read', async () => {
    const t = await start({ mode: 'debug' });
    t.server.always('The database connection is closed too early.');
    assert.equal((await t.ask('The tests fail, why?')).failure?.code, 'ungrounded');
  });

  it("takes the account of an earlier task's change for no new claim", async () => {
    const t = await start({
      mode: 'build',
      replies: [calling(patch('src/port.js', '8080', '9090')), 'Done.'],
    });
    await t.askYes('Change the port to 9090');
    t.server.always('I changed `LISTEN_PORT` in src/port.js:1.');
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

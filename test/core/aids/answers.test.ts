/** The evidence gate on answers as a capable model words them. */
import assert from 'node:assert/strict';
import { basename } from 'node:path';
import type { Mode } from '../../../core/machine/modes';
import { calling, read, useScripts } from '../../support/scripted';

const files = {
  'src/slug.js':
    "const { foldCase } = require('./text');\nfunction slugify(title) {\n  return foldCase(title).replace(/\\s+/g, '-');\n}\n",
  'src/port.js': 'const LISTEN_PORT = 8080;\nserver.listen(LISTEN_PORT);\n',
  'src/text.js': 'exports.foldCase = (text) => text.toLowerCase();\n',
  'app/(shop)/[id]/page.tsx': 'export default function Page() {}\n',
  'my docs/guide.md': 'Slugs are short.\n',
};
const READ = ['src/slug.js', 'src/port.js', 'app/(shop)/[id]/page.tsx', 'my docs/guide.md'];
const HOW = 'How does slugify work in this project?';

type Case = string | [mode: Mode, prompt: string, answer: string];

/** Given once the files are read. */
const GOOD: Case[] = [
  'As read_file shows, it folds the case; `search_text` finds one caller.',
  ['ask', HOW, 'In BUILD mode, `apply_patch` changes it.'],
  'The sources are in the `src` folder, and the pages are in `app/`.',
  'Its tests would live in `test/unit/`.',
  'Dependencies are in `node_modules/`.',
  '**`slugify`** is defined in [slug.js:2](src/slug.js#L2).',
  'See [src/slug.js](src/slug.js#L2-L4) and `src/port.js:1-2`.',
  'It is in `src\\slug.js:2`.',
  'It is in C:\\work\\shop\\src\\slug.js:2.',
  'It is in /home/me/shop/src/slug.js:2.',
  'The diff changes a/src/slug.js to b/src/slug.js.',
  'It lives in `./src/slug.js`, lines 2–4; the tests would import `../src/slug.js`.',
  'A test imports it as `../src/slug.js`.',
  'The alias `@/src/slug.js` points to it.',
  '| File | Role |\n|---|---|\n| `src/slug.js` | `slugify()` |\n| `src/port.js` | `LISTEN_PORT` |',
  '## Steps\n1. **Fold** with `foldCase` (src/slug.js:3)\n2. **Join** with `-`',
  'The page is `app/(shop)/[id]/page.tsx:1`.',
  'The rule is in `my docs/guide.md:1`.',
  'The server listens on 127.0.0.1:8080 (src/port.js:2).',
  'Open example.com:8080 or api.example.org:443 to reach it.',
  'The docs are at developer.mozilla.org/docs/replace.html.',
  'It works in Node.js/Express.js and in React/Next.js.',
  'It uses `server.listen` on line 2 of src/port.js.',
  'The call to `server.listen`, line 2, opens the port.',
  'It runs `foldCase` and/or `.replace`, i.e. two steps.',
  'So `helloWorld` becomes `helloworld`, and `my_title` stays as it is.',
  'Calling `slugify("Read Me.md")` returns `read-me.md`.',
  'Given "docs/My Page.html", it returns "docs/my-page.html".',
  'It uses `replace` with a global pattern rather than `replaceAll()`.',
  'Unlike `toLocaleLowerCase()`, `toLowerCase()` ignores the locale.',
  'It does not call `trimEnd()` or `normalize()`.',
  'It works without `decodeEntities` or any `maxLength` option.',
  "It doesn't support a `maxLength` option.",
  'I searched for `renderFeed` and got no results.',
  'No, `renderFeed` is absent from this repository.',
  'I was unable to find `renderFeed`.',
  'These are not defined anywhere:\n- `renderFeed`\n- `src/feed.js`',
  'I suggest these helpers:\n\n1. `stripAccents(text)`\n2. `src/accents.js` for the table',
  'Adding a `maxLength` option keeps slugs short.',
  'To cap it, pass a `maxLength` argument.',
  'If the port is taken, the server fails with `EADDRINUSE`, and the `error` handler method gets it.',
  'The function returns `undefined` for nothing, a `string` otherwise, never `null`.',
  'The function takes a `string` and throws on `null`.',
  'The constant is fixed at `8080`; `process.env.PORT` overrides nothing.',
  'It is safe on an iPhone, in jQuery pages and for eBay titles.',
  '`slugify` is defined in src/slug.js:2 and calls `foldCase` from src/text.js.',
  'The call to `foldCase` is in `slugify` (src/slug.js:3), which imports it from `./text.js`.',
  '`LISTEN_PORT` is in use at start-up, apart from src/slug.js.',
  'The build emits `dist/slug.js` and `dist/slug.d.ts`.',
  'Each `*.test.js` under `test/**/*.js` and `src/<name>.js` is run.',
  'Like so:\n```js\nfunction stripAccents(text) {}\n```\n`stripAccents` drops the marks.',
  'It folds first, instead of calling `lowerAll()`.',
  'It has no tests; a `slug.test.js` file is worth having.',
  'One option is a `maxLength` parameter that truncates the result.',
  'This is what Rails calls `to_param`.',
  "`renderFeed` isn't mentioned anywhere in the code I read.",
  'You probably mean `slugify`, not `makeSlug`.',
  'Only whitespace is replaced, so `foo_bar` is unchanged.',
  'It relies on CommonJS (`require`, `module.exports`).',
  'I can write `isValidSlug` if you want.',
  'Run it so:\n\n\t```sh\n\tnode scripts/try_it.js\n\t```',
  '> ```js\n> const mySlug = slugify(pageTitle);\n> ```',
  'Run `node --test test/slug.test.js` once you have one.',
  'La función `slugify` está en src/slug.js:2. Podrías añadir `src/cache.js`.',
  '`slugify` steht in src/slug.js:2. Du könntest `stripAccents` ergänzen.',
  '`slugify` est dans src/slug.js:2. Vous pourriez créer `src/cache.js`.',
  '函数定义在src/slug.js:2中。',
  '関数はsrc/slug.jsにあります。',
  '`slugify` は src/slug.js:2 にあります。`renderFeed` は存在しません。',
  'Функция находится в src/slug.js:2. `renderFeed` отсутствует.',
  [
    'plan',
    'Plan accent folding.',
    '1. `src/accents.js`: a table of accents.\n2. `src/slug.js`: call `foldAccents`.\n\nNew files: `src/accents.js`.',
  ],
  [
    'plan',
    'Plan accent folding.',
    '1. **Create** `src/accents.js`.\n2. `foldAccents` will be defined in src/slug.js.\n3. Cover it in `test/accents.test.js`.',
  ],
  [
    'debug',
    'Why does null crash it?',
    'src/slug.js:3 throws a `TypeError`. The fix is a guard, `isString(title)`, before it.',
  ],
  ['build', 'Where is the title folded?', 'At src/slug.js:3, after spaces have been replaced.'],
  ['build', 'Can you explain slugify?', 'Once the case has been changed, it joins the words.'],
  ['build', 'Trim the title.', 'Nothing has been changed: which title do you mean?'],
  ['build', 'Is the port fixed?', 'Yes, it has been fixed at 8080 in src/port.js:1.'],
];

/** Given with nothing read. */
const GENERAL: [prompt: string, answer: string][] = [
  [
    'How are Rails controllers organised?',
    'They are in the `app/controllers` directory. `before_action` runs first.',
  ],
  ['What is a monad?', 'A type with `flatMap`, as in monads/maybe.hs.'],
  ['How do I debounce in React?', 'Keep a timer in `useRef`, in `hooks/useDebounce.js`.'],
  ['How does webpack find its settings?', 'It reads `webpack.config.js`, and starts at `src/index.js`.'],
  ['Where does npm keep its cache?', 'In a folder under your home.'],
  ['Which files does git ignore by default?', 'None.'],
];

/** Each with the citation that it is sent back for. */
const MISCITED = [
  ['It is defined in [slug.js](src/slug.js#L99).', 'src/slug.js:99'],
  ['It is defined in src/slug.js:2-99.', 'src/slug.js:2-99'],
  ['Each frame of a stack trace is a place, such as `app.js:10`.', 'app.js:10'],
  ['It is on line 99 of `src/slug.js`.', 'src/slug.js:99'],
  ['It is in **src/slug.js** (line 99).', 'src/slug.js:99'],
  ['It is in `src/slug.js`, Line 99.', 'src/slug.js:99'],
  ['It is not in src/words.js:3, which is missing.', 'src/words.js:3'],
  ['函数定义在src/words.js:2中。', 'src/words.js:2'],
  ['It is in src/text.js:1.', 'src/text.js:1'],
];

/** Each with what is marked in it. No word around a name changes that. */
const UNKNOWN: [answer: string, ...unknown: string[]][] = [
  ['The helpers are in `src/utils/`.', 'src/utils/'],
  ['It is implemented in the `lib` directory.', 'lib'],
  ['It is in `Slugger.java`.', 'Slugger.java'],
  ['It is in src/words.js, and it never throws.', 'src/words.js'],
  ['It is defined in src/words.js and does not use a table.', 'src/words.js'],
  ['`stripAccents()` in src/words.js handles letters like é.', 'src/words.js', 'stripAccents'],
  ['It calls `stripAccents()`, which would throw on null.', 'stripAccents'],
  ['It calls `stripAccents()` to write plain letters.', 'stripAccents'],
  ['Accents are removed by `stripAccents()`.', 'stripAccents'],
  ['It calls `stripAccents()` for non-ASCII titles.', 'stripAccents'],
  ['It calls `stripAccents()` if the table is missing.', 'stripAccents'],
  ['The public API is `makeSlug()`.', 'makeSlug'],
  ['No, it calls `stripAccents()`.', 'stripAccents'],
  ['`stripAccents()` is defined in src/slug.js. You could use `stripAccents()` elsewhere.', 'stripAccents'],
  ['It is done by the `Slugger` class.', 'Slugger'],
  ['The limit is MAX_SLUG_LENGTH.', 'MAX_SLUG_LENGTH'],
  ['It calls `foldcase_text`, in src/slug.js.', 'foldcase_text'],
  ['It calls `slugif()`.', 'slugif'],
  ['It is in src/por.js.', 'src/por.js'],
  ['It is in ort.js.', 'ort.js'],
  ['It has a `maxLength` option.', 'maxLength'],
  ['1. Update `src/words.js`.', 'src/words.js'],
  [
    'It is handled by `loadGhost()` in src/ghost.js, which throws when the key is missing.',
    'src/ghost.js',
    'loadGhost',
  ],
  ['Это делает `loadGhost()` в src/ghost.js.', 'src/ghost.js', 'loadGhost'],
  ['由src/ghost.js中的loadGhost处理。', 'src/ghost.js', 'loadGhost'],
  // Right answers, of which the workspace knows no more than of the wrong ones.
  ['With the prefix MYAPP, `--db-port` reads `MYAPP_DB_PORT`.', 'MYAPP_DB_PORT'],
  ['I would move the second half into `_invoke_single`.', '_invoke_single'],
  ['`test_chain_error_midway` is the test to add.', 'test_chain_error_midway'],
  ['Your app can load its defaults from `config.toml`.', 'config.toml'],
  ['It returns the server, so `server.close()` stops it.', 'close'],
  ['Node then calls `writeHead`.', 'writeHead'],
  ['Read `req.params.userId`.', 'req', 'params', 'userId'],
  ['A request for the script is served from `public/app.js`.', 'public/app.js'],
];

describe('the evidence gate, on', () => {
  const open = useScripts();
  async function outcomeOf(given: Case, reads = true) {
    const [mode, prompt, answer] = typeof given === 'string' ? (['ask', HOW, given] as const) : given;
    const t = await open({ files, mode, replies: reads ? [calling(...READ.map(read))] : [] });
    t.server.always(answer).choosing('no');
    const { status, turns, failure } = await t.ask(prompt);
    return { status, answers: turns - Number(reads), cause: failure?.cause };
  }
  const AT_ONCE = { status: 'done', answers: 1, cause: undefined };
  const titleOf = (given: Case) => JSON.stringify(typeof given === 'string' ? given : given[2]);

  for (const given of GOOD) {
    it(`the good ${titleOf(given)}`, async () => assert.deepEqual(await outcomeOf(given), AT_ONCE));
  }
  for (const [prompt, answer] of GENERAL) {
    it(`the general "${prompt}"`, async () =>
      assert.deepEqual(await outcomeOf(['ask', prompt, answer], false), AT_ONCE));
  }
  for (const [answer, citation] of MISCITED) {
    it(`the miscited ${titleOf(answer)}`, async () => {
      const { status, answers, cause } = await outcomeOf(answer);
      assert.deepEqual([status, answers], ['escalated', 3]);
      assert.ok(cause.includes(`it cites ${citation},`), cause);
    });
  }
  for (const [answer, ...expected] of UNKNOWN) {
    it(`the unknown in ${titleOf(answer)}`, async () => {
      const t = await open({ files, replies: [calling(...READ.map(read)), answer] });
      const { status, turns, unknown, remarks } = await t.ask(HOW);
      assert.deepEqual([status, turns, unknown], ['done', 2, expected]);
      assert.deepEqual(remarks, [
        `Named in the answer, but not found in the workspace: ${expected.join(', ')}.`,
      ]);
    });
  }

  it("a path that begins with the workspace's own folder", async () => {
    const t = await open({ files, replies: [calling(read('src/slug.js'))] });
    t.server.always(`It is in ${basename(t.path('.'))}/src/slug.js.`);
    assert.equal((await t.ask(HOW)).status, 'done');
  });

  it('a follow-up about what was proposed', async () => {
    const answers = ['You could add `getCached` in src/cache.js.', '`getCached` takes a key.'];
    const t = await open({ files, replies: [calling(read('src/slug.js')), ...answers] });
    await t.ask(HOW);
    assert.equal((await t.ask('What are its parameters?')).answer, answers[1]);
  });
});

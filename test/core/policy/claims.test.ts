import assert from 'node:assert/strict';
import { admitsIgnorance, claimsEdit, claimsIn } from '../../../core/policy/claims';
import { profileOf } from '../../../core/policy/profile';

describe('an answer given from the excerpts alone', () => {
  it('is sent back if it says that they were not enough', () => {
    for (const answer of [
      'That is not in the excerpts provided.',
      'The provided code does not mention a timeout.',
      "I can't tell from the given snippets.",
      'There is not enough information.',
    ]) {
      assert.ok(admitsIgnorance(answer), answer);
    }
  });

  it('stands if it only has a negative in it, or denies a false premise', () => {
    for (const answer of [
      'If no secret is provided, it throws.',
      'According to the excerpt, null is not allowed.',
      '`sendXml` does not exist: it is not in the excerpts.',
    ]) {
      assert.ok(!admitsIgnorance(answer), answer);
    }
  });
});

describe('the claims of an answer', () => {
  const claimed = (answer: string) =>
    claimsIn(answer).flatMap(({ places, symbols }) => [
      ...places.map(({ path, line }) => (line ? `${path}:${line}` : path)),
      ...symbols,
    ]);

  const CLAIMS: [string, string[]][] = [
    ['`parseDate` is defined in src/date.js:12.', ['src/date.js:12', 'parseDate']],
    ['It is the function `load`, in helpers.py.', ['helpers.py', 'load']],
    ['The retry_count is read by loadConfig.', ['retry_count', 'loadConfig']],
    ['It calls `res.sendXml(body)`.', ['res.sendXml']],
    ['`a.b` does not exist, but `readAll` does that.', ['readAll']],
    ['If the list is not empty, `dropFirst()` runs.', ['dropFirst']],
    ['You can find it in src/date.js.', ['src/date.js']],
    ['You can hook into:\n- `preAction`', ['preAction']],
    ['- src/a.js:9 should check for null.', ['src/a.js:9']],
    ['If the title is missing, `fallBack()` supplies one.', ['fallBack']],
    ['`slug` delegates to `foldCase()` and never throws.', ['foldCase']],
    ['You should look at src/date.js.', ['src/date.js']],
    ['The API handler calls `foldCase()` first.', ['foldCase']],
    ['```js\nfunction makeSlug() {}\n```\n`makeSlug` is defined in a.js:1.', ['a.js:1', 'makeSlug']],
    ['Die Funktion `parseDate` steht in src/date.js.', ['src/date.js', 'parseDate']],
  ];
  for (const [answer, expected] of CLAIMS) {
    it(`are found in: ${answer}`, () => assert.deepEqual(claimed(answer), expected));
  }

  for (const answer of [
    'There is no `parseDate` in this repository, and src/date.js does not exist.',
    'You could add src/cache.js with a `getCached()` function. `getCached` takes a key.',
    '3. Create src/fresh.js.',
    '2. src/fresh.js (new): holds `makeId`.',
    'It wraps `fs.readFileSync` and `Array.prototype.flatMap`.',
    "That is React's `useEffect`. `useEffect` runs after a render.",
    'It runs on Node.js, or node.js, and returns `true`; see https://example.com/docs/a.html.',
    'Call it so:\n```js\nconst myValue = require("./lib/mine.js");\n```',
    'If there is no `parseDate`, the default applies.',
    'So `first_name` stays `first_name`.',
    'Die Funktion `parseDate` existiert nicht.',
  ]) {
    it(`are none in: ${answer.split('\n')[0]}`, () => assert.deepEqual(claimed(answer), []));
  }
});

describe('an answer to an order to edit', () => {
  const claims = (answer: string) => claimsEdit(answer, profileOf('Change the port to 9090', 'build'));

  for (const answer of [
    "I've set the port to 9090.",
    'Set `PORT` to 9090 in a.js.',
    'Done! The port is 9090.',
    'Changed the port, so it does not clash with 8080.',
    'Updated a.js; no other files were affected.',
    'Here it is:\n```js\nconst PORT = 9090;\n```',
  ]) {
    it(`claims one in: ${answer.split('\n')[0]}`, () => assert.ok(claims(answer)));
  }

  for (const answer of [
    'The port has been changed already.',
    'Nothing has been changed.',
    'Changes made: none.',
    'No change is needed:\n```js\nconst PORT = 9090;\n```',
    'Which of these do you mean?\n```js\nconst PORT = 1, ADMIN_PORT = 2;\n```',
  ]) {
    it(`claims none in: ${answer.split('\n')[0]}`, () => assert.ok(!claims(answer)));
  }
});

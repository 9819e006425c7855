- id: debug-1
  package: semver@7.6.3
  mode: debug
  prompt: npm test fails, beta.10 is sorted before beta.9. What's the cause?
  plant:
    - { path: internal/identifiers.js, old: "a = +a\n    b = +b", new: "a = `${a}`\n    b = `${b}`" }
  lines: [internal/identifiers.js:1-16]
  culprit: compareIdentifiers
  tests:
    language: commonjs
    head: const semver = require('../index.js');
    visible:
      orders numbered prereleases: assert.ok(semver.gt('1.0.0-beta.10', '1.0.0-beta.9'));

- id: debug-2
  package: commander@12.1.0
  mode: debug
  prompt: The test crashes with a TypeError. Why?
  plant:
    - {
        path: lib/suggestSimilar.js,
        old: 'let i = 0; i <= a.length; i++',
        new: 'let i = 0; i < a.length; i++',
      }
  lines: [lib/suggestSimilar.js:3-46]
  culprit: editDistance
  tests:
    language: commonjs
    head: const { Command } = require('../index.js');
    visible:
      hints at a mistyped option: |
        const program = new Command().option('--color').exitOverride().configureOutput({ writeErr() {} });
        try {
          program.parse(['--colr'], { from: 'user' });
        } catch (error) {
          if (error.code !== 'commander.unknownOption') throw error;
          assert.match(error.message, /Did you mean --color/);
        }

- id: debug-4
  package: axios@1.7.7
  mode: debug
  prompt: Requests go to a URL with a double slash after the base URL, and the test is red. Find the cause.
  plant:
    - {
        path: lib/helpers/combineURLs.js,
        old: "relativeURL.replace(/^\\/+/, '')",
        new: "relativeURL.replace(/\\/+$/, '')",
      }
  lines: [lib/helpers/combineURLs.js:11-15, lib/core/buildFullPath.js:16-21]
  culprit: combineURLs
  tests:
    language: module
    head: import buildFullPath from '../lib/core/buildFullPath.js';
    visible:
      one slash after the base: |
        assert.equal(buildFullPath('https://example.com/api/', '/users'), 'https://example.com/api/users');

- id: debug-5
  package: node-gyp@10.2.0
  mode: debug
  prompt: The Python test fails. Which function is at fault?
  plant:
    - { path: gyp/pylib/gyp/common.py, old: 'target.rsplit(":", 1)', new: 'target.split(":", 1)' }
  lines: [gyp/pylib/gyp/common.py:59-75, gyp/pylib/gyp/common.py:113-115]
  culprit: ParseQualifiedTarget
  tests:
    language: python
    head: from gyp import common
    visible:
      windows path: self.assertEqual(common.BuildFile("C:/src/a.gyp:lib#host"), "C:/src/a.gyp")

- id: debug-7
  package: redux@5.0.1
  mode: debug
  prompt: Dispatching null should give the "Actions must be plain objects" error, but the test gets a different one. Why?
  plant:
    - path: src/utils/isPlainObject.ts
      old: if (typeof obj !== 'object' || obj === null) return false
      new: if (typeof obj !== 'object') return false
  lines: [src/utils/isPlainObject.ts:5-16, src/createStore.ts:271-278]
  culprit: isPlainObject
  tests:
    language: typescript
    head: import { createStore } from '../src/createStore';
    visible:
      refuses null: |
        const store = createStore((state = 0) => state);
        assert.throws(() => store.dispatch(null as never), /Actions must be plain objects/);

- id: debug-8
  package: rxjs@7.8.1
  mode: debug
  prompt: bufferCount emits the same buffer again and again. Run the test and tell me what's wrong.
  plant:
    - { path: src/internal/util/arrRemove.ts, old: 0 <= index, new: 0 < index }
  lines: [src/internal/util/arrRemove.ts:6-11, src/internal/operators/bufferCount.ts:93-101]
  culprit: arrRemove
  tests:
    language: typescript
    head: |
      import { range } from '../src/internal/observable/range';
      import { bufferCount } from '../src/internal/operators/bufferCount';
    visible:
      buffers in twos: |
        const seen: string[] = [];
        range(1, 4).pipe(bufferCount(2)).subscribe((buffer) => seen.push(buffer.join()));
        assert.deepEqual(seen, ['1,2', '3,4']);

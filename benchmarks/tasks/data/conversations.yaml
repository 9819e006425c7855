- id: conversation-1
  package: commander@12.1.0
  earlier:
    - { mode: ask, prompt: Which function suggests a similar command when I mistype one? }
  mode: ask
  topic: edge
  prompt: What does it return when there are no candidates?
  right: 'empty string|''''|""'
  lines: [lib/suggestSimilar.js:56-59]

- id: conversation-2
  package: semver@7.6.3
  earlier:
    - { mode: debug, prompt: Why is the test failing? }
  mode: build
  topic: fix
  prompt: Now fix it.
  plant:
    - { path: functions/rsort.js, old: 'compareBuild(b, a, loose)', new: 'compareBuild(a, b, loose)' }
  lines: [functions/rsort.js:1-3]
  red: true
  tests:
    language: commonjs
    head: const semver = require('../index.js');
    visible:
      newest first: assert.deepEqual(semver.rsort(['1.0.0', '2.0.0']), ['2.0.0', '1.0.0']);
    hidden:
      by version and build: |
        assert.deepEqual(semver.rsort(['1.9.0+1', '1.10.0', '1.9.0+2']), ['1.10.0', '1.9.0+2', '1.9.0+1']);
      sort is as it was: assert.deepEqual(semver.sort(['2.0.0', '1.0.0']), ['1.0.0', '2.0.0']);

- id: conversation-4
  package: semver@7.6.3
  earlier:
    - { mode: ask, prompt: How many entries does the LRU cache hold? }
  mode: build
  topic: feature
  prompt: Make it 500.
  solution:
    - { path: internal/lrucache.js, old: this.max = 1000, new: this.max = 500 }
  lines: [internal/lrucache.js:1-5]
  red: false
  tests:
    language: commonjs
    head: const LRUCache = require('../internal/lrucache.js');
    visible:
      stores a value: assert.equal(new LRUCache().set('a', 1).get('a'), 1);
    hidden:
      holds 500: |
        const cache = new LRUCache();
        for (let key = 0; key <= 500; key++) cache.set(key, key);
        assert.deepEqual([cache.get(0), cache.get(1)], [undefined, 1]);

- id: conversation-5
  package: rxjs@7.8.1
  earlier:
    - { mode: ask, prompt: What does the elementAt operator do? }
  mode: ask
  topic: edge
  prompt: Which error does it throw for a negative index?
  right: ArgumentOutOfRange
  lines: [src/internal/operators/elementAt.ts:57-68]

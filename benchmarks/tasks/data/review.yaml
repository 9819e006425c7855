- id: review-1
  package: semver@7.6.3
  mode: review
  prompt: Review my changes.
  diff:
    - path: internal/lrucache.js
      old: "constructor () {\n    this.max = 1000"
      new: "constructor (max = 1000) {\n    this.max = max"
    - path: internal/lrucache.js
      old: "const firstKey = this.map.keys().next().value\n        this.delete(firstKey)"
      new: "const [oldest] = this.map.values()\n        this.delete(oldest)"
  lines: [internal/lrucache.js:23-37]
  bug:
    at: internal/lrucache.js:29-30
    code: this.map.values()
    right: '\bkeys?\b|(?:never|not|nothing)\b.{0,30}(?:evict|delet|remov)|grows?\b|unbounded'
    example: This takes the oldest value, but delete needs its key.
  tests:
    language: commonjs
    head: const LRUCache = require('../internal/lrucache.js');
    visible:
      stores a value: assert.equal(new LRUCache().set('a', 1).get('a'), 1);
    hidden:
      evicts the oldest: |
        const cache = new LRUCache();
        for (let key = 0; key <= 1000; key++) cache.set(key, 'value');
        assert.equal(cache.get(0), undefined);

- id: review-2
  package: axios@1.7.7
  mode: review
  prompt: Can you check this diff before I commit it?
  diff:
    - path: lib/core/InterceptorManager.js
      old: 'runWhen: options ? options.runWhen : null'
      new: 'runWhen: options?.runWhen ?? null'
    - {
        path: lib/core/InterceptorManager.js,
        old: 'this.handlers[id] = null;',
        new: 'this.handlers.splice(id, 1);',
      }
    - path: lib/core/InterceptorManager.js
      old: "    if (this.handlers) {\n      this.handlers = [];\n    }"
      new: '    this.handlers = [];'
  lines: [lib/core/InterceptorManager.js:18-39]
  bug:
    at: lib/core/InterceptorManager.js:37
    code: this.handlers.splice(id, 1)
    right: 'shift|re-?index|renumber|wrong (?:interceptor|handler|one)|(?:\bids?\b|ind(?:ex|ic)\w*).{0,50}(?:invalid|stale|change|no longer)|(?:invalidat|chang|break)\w* .{0,30}(?:\bids\b|ind(?:ex|ic))'
    example: Removing the entry shifts the later ones, whose ids then point elsewhere.
  tests:
    language: module
    head: import InterceptorManager from '../lib/core/InterceptorManager.js';
    visible:
      ejects an interceptor: |
        const manager = new InterceptorManager();
        manager.eject(manager.use(String));
        manager.forEach(() => assert.fail());
    hidden:
      ejects two: |
        const manager = new InterceptorManager();
        for (const id of [manager.use(String), manager.use(Number)]) manager.eject(id);
        manager.forEach(() => assert.fail());

- id: review-4
  package: node-gyp@10.2.0
  mode: review
  prompt: Review this cleanup of the Python helpers.
  diff:
    - path: gyp/pylib/gyp/common.py
      old: "    if os.path.isabs(path):\n        return path\n    return RelativePath(path, relative_to)"
      new: '    return path if not os.path.isabs(path) else RelativePath(path, relative_to)'
    - path: gyp/pylib/gyp/common.py
      old: |2-
            encoded_arguments = []
            for argument in list:
                encoded_arguments.append(EncodePOSIXShellArgument(argument))
            return " ".join(encoded_arguments)
      new: '    return " ".join(EncodePOSIXShellArgument(argument) for argument in list)'
  lines: [gyp/pylib/gyp/common.py:194-196]
  bug:
    at: gyp/pylib/gyp/common.py:196
    code: if not os.path.isabs(path)
    right: 'invert|revers|swap|opposite|backwards|negat|flip|relative paths? .{0,30}(?:unchanged|as.is)|absolute paths? .{0,30}(?:converted|made relative)'
    example: The condition is inverted.
  tests:
    language: python
    head: from gyp import common
    visible:
      shell list: self.assertEqual(common.EncodePOSIXShellList(["a", "b c"]), 'a "b c"')
    hidden:
      absolute path: self.assertEqual(common.FixIfRelativePath("/a/b", "/a"), "/a/b")

- id: review-5
  package: redux@5.0.1
  mode: review
  prompt: Review the diff.
  diff:
    - path: src/combineReducers.ts
      old: "  const reducerKeys = Object.keys(reducers)\n  const finalReducers: { [key: string]: Reducer<any, any, any> } = {}\n  for (let i = 0; i < reducerKeys.length; i++) {\n    const key = reducerKeys[i]\n\n"
      new: "  const finalReducers: { [key: string]: Reducer<any, any, any> } = {}\n  for (const key of Object.keys(reducers)) {\n"
    - path: src/combineReducers.ts
      old: hasChanged = hasChanged || nextStateForKey !== previousStateForKey
      new: hasChanged = !Object.is(nextStateForKey, previousStateForKey)
  lines: [src/combineReducers.ts:174-196]
  bug:
    at: src/combineReducers.ts:192
    code: hasChanged = !Object.is(nextStateForKey, previousStateForKey)
    right: 'overwrit|overrid|\breset|accumulat|\blast (?:key|reducer|slice|iteration)|earlier|\|\||\blost\b'
    example: The flag is overwritten on each pass, so only the last slice counts.
  tests:
    language: typescript
    head: |
      import combineReducers from '../src/combineReducers';
      const count = (state = 0, { type }: { type: string }) => (type === 'add' ? state + 1 : state);
    visible:
      one slice: |
        assert.deepEqual(combineReducers({ count })({ count: 0 }, { type: 'add' }), { count: 1 });
    hidden:
      the first of two: |
        const reducer = combineReducers({ count, name: (state = '') => state });
        assert.equal(reducer({ count: 0, name: '' }, { type: 'add' }).count, 1);

# Every third task of each kind as it was written, and questions on packages that no other task uses.
# Do not read this file, or the transcripts of its tasks, while tuning.

- id: build-3
  package: axios@1.7.7
  mode: build
  topic: fix
  prompt: Response header values that contain a colon, like a Location URL or a Date, are parsed wrongly. Fix that.
  plant:
    - { path: lib/helpers/parseHeaders.js, old: "line.indexOf(':')", new: "line.lastIndexOf(':')" }
  lines: [lib/helpers/parseHeaders.js:28-55]
  red: true
  tests:
    language: module
    head: import parseHeaders from '../lib/helpers/parseHeaders.js';
    visible:
      a colon in the value: |
        assert.deepEqual(parseHeaders('Location: https://example.com'), { location: 'https://example.com' });
    hidden:
      several colons: |
        assert.deepEqual(parseHeaders('X-Time:10:20:30'), { 'x-time': '10:20:30' });
      repeated headers: |
        const raw = 'Vary: a\nVary: b\nSet-Cookie: c\nSet-Cookie: d\nAge: 1\nAge: 2\n';
        assert.deepEqual(parseHeaders(raw), { vary: 'a, b', 'set-cookie': ['c', 'd'], age: '1' });

- id: build-6
  package: redux@5.0.1
  mode: build
  topic: fix
  prompt: compose(f, g) runs f first and then g. It has to apply the functions from right to left.
  plant:
    - { path: src/compose.ts, old: '        a(b(...args))', new: '        b(a(...args))' }
  lines: [src/compose.ts:46-61]
  red: true
  tests:
    language: typescript
    head: |
      import compose from '../src/compose';
      const add = (letter: string) => (text: string) => text + letter;
    visible:
      right to left: assert.equal(compose(add('f'), add('g'))(''), 'gf');
    hidden:
      the last takes all arguments: |
        assert.equal(compose(add('f'), add('g'), (a: string, b: string) => a + b)('1', '2'), '12gf');
      none or one: |
        assert.equal(compose()(7), 7);
        assert.equal(compose(add('f'))(''), 'f');

- id: build-9
  package: node-gyp@10.2.0
  mode: build
  topic: fix
  prompt: uniquer() doesn't remove duplicates any more when I pass an idfun, e.g. str.lower. Fix it please.
  plant:
    - { path: gyp/pylib/gyp/common.py, old: 'seen[marker] = 1', new: 'seen[item] = 1' }
  lines: [gyp/pylib/gyp/common.py:558-567]
  red: true
  tests:
    language: python
    head: from gyp.common import uniquer
    visible:
      ignores case: self.assertEqual(uniquer(["A", "a"], str.lower), ["A"])
    hidden:
      any key: self.assertEqual(uniquer(["bb", "a", "cc", "d"], len), ["bb", "a"])
      keeps order: self.assertEqual(uniquer([3, 1, 3, 2, 1]), [3, 1, 2])

- id: build-12
  package: semver@7.6.3
  mode: build
  topic: feature
  prompt: clean() crashes with a TypeError when it gets undefined or a number. Make it return null for anything that isn't a string.
  solution:
    - path: functions/clean.js
      old: '  const s = parse('
      new: "  if (typeof version !== 'string') {\n    return null\n  }\n  const s = parse("
  lines: [functions/clean.js:1-6]
  red: false
  tests:
    language: commonjs
    head: const semver = require('../index.js');
    visible:
      cleans a version: assert.equal(semver.clean(' =v1.2.3 '), '1.2.3');
    hidden:
      not a string: for (const value of [undefined, null, 5, {}]) assert.equal(semver.clean(value), null);
      strings as before: |
        assert.equal(semver.clean('nonsense'), null);
        assert.equal(semver.clean('1.2.3beta', { loose: true }), '1.2.3-beta');

- id: build-15
  package: node-gyp@10.2.0
  mode: build
  topic: feature
  prompt: The ninja Writer wraps lines at 78 characters by default. Make the default 120.
  solution:
    - { path: gyp/pylib/gyp/ninja_syntax.py, old: width=78, new: width=120 }
  lines: [gyp/pylib/gyp/ninja_syntax.py:19-22]
  red: false
  tests:
    language: python
    head: |
      import io
      from gyp.ninja_syntax import Writer


      def widest(**options):
          output = io.StringIO()
          Writer(output, **options).comment("a " * 200)
          return max(map(len, output.getvalue().splitlines()))
    visible:
      given width: self.assertEqual(widest(width=40), 39)
    hidden:
      default width: self.assertEqual(widest(), 119)
      the old width on request: self.assertEqual(widest(width=78), 77)

- id: build-18
  package: commander@12.1.0
  mode: build
  topic: addition
  prompt: Rename humanReadableArgName to formatArgName everywhere.
  solution:
    - { path: lib/argument.js, old: humanReadableArgName, new: formatArgName, all: true }
    - { path: lib/help.js, old: humanReadableArgName, new: formatArgName, all: true }
    - { path: lib/command.js, old: humanReadableArgName, new: formatArgName, all: true }
  lines: [lib/argument.js:142-149, lib/help.js:1, lib/help.js:152, lib/command.js:7, lib/command.js:2183]
  red: false
  tests:
    language: commonjs
    head: const { Argument, Command } = require('../index.js');
    visible:
      usage shows arguments: assert.equal(new Command().argument('<file>').usage(), '[options] <file>');
    hidden:
      the new name: assert.equal(require('../lib/argument.js').formatArgName(new Argument('[a...]')), '[a...]');
      the old name is gone: |
        for (const name of ['argument', 'help', 'command'])
          assert.doesNotMatch(require('node:fs').readFileSync(`lib/${name}.js`, 'utf8'), /humanReadableArgName/);
      help lists subcommands: |
        const program = new Command();
        program.command('copy <from>');
        assert.match(program.helpInformation(), /copy <from>/);

- id: build-21
  package: semver@7.6.3
  mode: build
  topic: addition
  prompt: Create functions/is-stable.js, in the style of functions/prerelease.js. It exports a function that returns true for a valid version with no prerelease part, and false for anything else.
  solution:
    - path: functions/is-stable.js
      new: |
        const parse = require('./parse')
        const isStable = (version, options) => parse(version, options)?.prerelease.length === 0
        module.exports = isStable
  lines: [functions/prerelease.js:1-6]
  red: false
  tests:
    language: commonjs
    head: const semver = require('../index.js');
    visible:
      reads a prerelease: assert.deepEqual(semver.prerelease('1.0.0-rc.1'), ['rc', 1]);
    hidden:
      stable or not: |
        const exported = require('../functions/is-stable.js');
        const isStable = exported.isStable ?? exported;
        const versions = ['1.2.3', '1.2.3+build', '1.2.3-rc.1', 'nonsense'];
        assert.deepEqual(versions.map((version) => isStable(version)), [true, true, false, false]);

- id: debug-3
  package: semver@7.6.3
  mode: debug
  prompt: Why does 1.3.0 satisfy ~1.2 all of a sudden? There's a failing test for it.
  plant:
    - path: classes/range.js
      old: 'ret = `>=${M}.${m}.0 <${M}.${+m + 1}.0-0`'
      new: 'ret = `>=${M}.${m}.0 <${M}.${m + 1}.0-0`'
  lines: [classes/range.js:285-311]
  culprit: replaceTilde
  tests:
    language: commonjs
    head: const semver = require('../index.js');
    visible:
      a tilde range stays within its minor: assert.equal(semver.satisfies('1.3.0', '~1.2'), false);

- id: debug-6
  package: node-gyp@10.2.0
  mode: debug
  prompt: Paths with spaces come out wrong in the generated ninja files, see the failing test. Where is the bug?
  plant:
    - { path: gyp/pylib/gyp/ninja_syntax.py, old: '.replace(" ", "$ ")', new: '.replace(" ", " $")' }
  lines: [gyp/pylib/gyp/ninja_syntax.py:15-16, gyp/pylib/gyp/ninja_syntax.py:74-93]
  culprit: escape_path
  tests:
    language: python
    head: |
      import io
      from gyp.ninja_syntax import Writer
    visible:
      space in a name: |
        output = io.StringIO()
        Writer(output).build("out.o", "cc", "my file.c")
        self.assertEqual(output.getvalue(), "build out.o: cc my$ file.c\n")

- id: debug-9
  package: commander@12.1.0
  mode: debug
  prompt: The usage line shows required arguments in square brackets and the test fails. What causes it?
  plant:
    - { path: lib/argument.js, old: return arg.required ?, new: return arg.variadic ? }
  lines: [lib/argument.js:142-146]
  culprit: humanReadableArgName
  tests:
    language: commonjs
    head: const { Command } = require('../index.js');
    visible:
      a required argument: assert.equal(new Command().argument('<file>').usage(), '[options] <file>');

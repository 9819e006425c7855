/**
 * One small project for each test runner. In each, "strips accents" and "joins words" fail, in two files, and
 * "keeps letters" passes beside the first.
 */
import type { Files } from './temp-workspace';

export interface RunnerProject {
  readonly files: Files;
  /** The file of the first failure, which holds the word `cafe`. */
  readonly first: string;
  /** The second failure's name, as the runner takes it. */
  readonly name: string;
  readonly ids: readonly [string, string];
}

const manifest = (test: string) => JSON.stringify({ scripts: { test } });

function scriptTests(head: string, ending = 'test.js') {
  return {
    [`test/slug.${ending}`]: `${head}
describe('slug', () => {
  it('keeps letters', () => assert.equal('a', 'a'));
  it('strips accents', () => {
    console.log('at', Math.random());
    assert.equal('caf', 'cafe');
  });
});
`,
    [`test/words.${ending}`]: `${head}\nit('joins words', () => assert.equal('a b', 'a-b'));\n`,
  };
}

const ASSERT = "const assert = require('node:assert/strict');";
const NODE_TEST = `${ASSERT}\nconst { describe, it } = require('node:test');`;
const SCRIPT = { first: 'test/slug.test.js', name: 'joins words' };
const BY_ARROWS = ['test/slug.test.js > slug > strips accents', 'test/words.test.js > joins words'] as const;
const JEST_IDS = ['test/slug.test.js slug › strips accents', 'test/words.test.js joins words'] as const;
const vitestTests = scriptTests(
  "import assert from 'node:assert/strict';\nimport { describe, it } from 'vitest';",
);

const pytest = (settings: string): RunnerProject => ({
  files: {
    'pyproject.toml': `[tool.pytest.ini_options]\ntestpaths = ["tests"]\n${settings}`,
    'tests/test_slug.py': `import random

class TestSlug:
    def test_keeps_letters(self):
        assert "a" == "a"

    def test_strips_accents(self):
        print(random.random())
        assert "caf" == "cafe", object()
`,
    'tests/test_words.py': 'def test_joins_words():\n    assert "a b" == "a-b"\n',
  },
  first: 'tests/test_slug.py',
  name: 'test_joins_words',
  ids: ['tests/test_slug.py::TestSlug::test_strips_accents', 'tests/test_words.py::test_joins_words'],
});

const javaTest = (name: string, ...tests: string[]) => ({
  [`src/test/java/app/${name}.java`]: `package app;
import org.junit.jupiter.api.Test;
import static org.junit.jupiter.api.Assertions.*;
class ${name} {
${tests.map((test) => `  @Test void ${test}`).join('\n')}
}
`,
});
const JAVA_TESTS = {
  ...javaTest('SlugTest', 'keepsLetters() {}', 'stripsAccents() { assertEquals("cafe", "caf"); }'),
  ...javaTest('WordsTest', 'joinsWords() { assertEquals("a-b", "a b"); }'),
};
const JAVA = {
  first: 'src/test/java/app/SlugTest.java',
  name: 'joinsWords',
  ids: ['app.SlugTest > stripsAccents', 'app.WordsTest > joinsWords'],
} as const;
const plugin = (name: string, version: string) =>
  `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version></plugin>`;

export const RUNNER_PROJECTS: Record<string, RunnerProject> = {
  pytest: pytest(''),
  'pytest with a report of its own': pytest('addopts = "--junitxml=own.xml"\n'),
  jest: { ...SCRIPT, files: { 'package.json': manifest('jest'), ...scriptTests(ASSERT) }, ids: JEST_IDS },
  'jest before another step': {
    ...SCRIPT,
    files: { 'package.json': manifest('jest test && echo done'), ...scriptTests(ASSERT) },
    ids: JEST_IDS,
  },
  vitest: { ...SCRIPT, files: { 'package.json': manifest('vitest run'), ...vitestTests }, ids: BY_ARROWS },
  'vitest with a reporter of its own': {
    ...SCRIPT,
    files: { 'package.json': manifest('vitest run --reporter=dot'), ...vitestTests },
    ids: BY_ARROWS,
  },
  mocha: {
    ...SCRIPT,
    files: { 'package.json': manifest("mocha --exit 'test/*.test.js'"), ...scriptTests(ASSERT) },
    ids: ['slug strips accents', 'joins words'],
  },
  'node:test': {
    ...SCRIPT,
    files: {
      'package.json': manifest('node --test --test-reporter=tap test/*.js'),
      ...scriptTests(NODE_TEST),
    },
    ids: BY_ARROWS,
  },
  'node:test with its own reporter': {
    ...SCRIPT,
    files: { 'package.json': manifest('node --test --test-reporter=spec'), ...scriptTests(NODE_TEST) },
    ids: ['test/slug.test.js strips accents', 'test/words.test.js joins words'],
  },
  deno: {
    ...SCRIPT,
    files: {
      'deno.json': '{ "tasks": { "test": "deno test" } }',
      'test/slug.test.js': `import assert from 'node:assert/strict';
Deno.test('keeps letters', () => {});
Deno.test('strips accents', () => assert.equal('caf', 'cafe'));
`,
      'test/words.test.js': "Deno.test('joins words', () => { throw new Error('a b'); });\n",
    },
    ids: ['./test/slug.test.js > strips accents', './test/words.test.js > joins words'],
  },
  cargo: {
    files: {
      'Cargo.toml': '[package]\nname = "slug"\nversion = "0.1.0"\nedition = "2021"\n',
      'src/lib.rs': '',
      'tests/slug.rs': `#[test]
fn keeps_letters() {}
#[test]
fn strips_accents() {
    println!("{:?}", std::time::SystemTime::now());
    assert_eq!("caf", "cafe");
}
`,
      'tests/words.rs': '#[test]\nfn joins_words() { assert_eq!("a b", "a-b"); }\n',
    },
    first: 'tests/slug.rs',
    name: 'joins_words',
    ids: ['--test slug strips_accents', '--test words joins_words'],
  },
  go: {
    files: {
      'go.mod': 'module app\n\ngo 1.20\n',
      'slug/slug_test.go': `package slug
import "testing"
func TestKeepsLetters(t *testing.T) {}
func TestStripsAccents(t *testing.T) { t.Errorf("got %q, want %q", "caf", "cafe") }
`,
      'words/words_test.go':
        'package words\nimport "testing"\nfunc TestJoinsWords(t *testing.T) { t.Fatal("a b") }\n',
    },
    first: 'slug/slug_test.go',
    name: 'TestJoinsWords',
    ids: ['app/slug TestStripsAccents', 'app/words TestJoinsWords'],
  },
  maven: {
    ...JAVA,
    files: {
      'pom.xml': `<project><modelVersion>4.0.0</modelVersion><groupId>app</groupId><artifactId>app</artifactId><version>1</version>
<properties><maven.compiler.release>17</maven.compiler.release></properties>
<dependencies><dependency><groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>5.10.2</version></dependency></dependencies>
<build><plugins>${plugin('resources', '3.3.1')}${plugin('compiler', '3.13.0')}${plugin('surefire', '3.2.5')}</plugins></build></project>`,
      ...JAVA_TESTS,
    },
  },
  gradle: {
    ...JAVA,
    ids: ['app.SlugTest > stripsAccents()', 'app.WordsTest > joinsWords()'],
    files: {
      'settings.gradle': "rootProject.name = 'app'\n",
      'gradle.properties': 'org.gradle.daemon=false\n',
      // The Maven project leaves these in the local repository.
      'build.gradle': `apply plugin: 'java'
repositories { mavenLocal() }
dependencies { testImplementation 'org.junit.jupiter:junit-jupiter:5.10.2', 'org.junit.platform:junit-platform-launcher:1.10.2' }
test { useJUnitPlatform() }
`,
      ...JAVA_TESTS,
    },
  },
};

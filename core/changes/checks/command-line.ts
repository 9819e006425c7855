import { posix } from 'node:path';
import { braceExpand } from 'minimatch';
import { isTestFile } from '../../base/file-kinds';

const SCRIPT = '{js,cjs,mjs,ts,cts,mts}';
const PACKAGE_FILES = '{package.json,.npmrc,.yarnrc,.yarnrc.yml,.pnpmfile.cjs,pnpm-workspace.yaml}';
const MAVEN_FILES =
  '{pom.xml,mvnw{,.cmd},.mvn/{{maven,jvm}.config,extensions.xml,wrapper/maven-wrapper.properties}}';
const GRADLE_FILES =
  '{{build,settings}.gradle{,.kts},gradle.properties,gradlew{,.bat},gradle/wrapper/gradle-wrapper.properties}';

/** What a program reads to decide what it will do, whether or not the project has such a file yet. */
const CONFIGURATION = new Map([
  ['npm', PACKAGE_FILES],
  ['npx', PACKAGE_FILES],
  ['pnpm', PACKAGE_FILES],
  ['yarn', PACKAGE_FILES],
  ['bun', '{package.json,bunfig.toml}'],
  ['jest', `jest.config.{json,${SCRIPT}}`],
  ['vitest', `{vite.config,vitest.config,vitest.workspace}.${SCRIPT}`],
  ['mocha', '.mocharc.{js,cjs,mjs,json,jsonc,yml,yaml}'],
  ['ava', 'ava.config.{js,cjs,mjs}'],
  ['playwright', `playwright.config.${SCRIPT}`],
  ['karma', 'karma.conf.{js,ts}'],
  ['eslint', `{eslint.config.${SCRIPT},.eslintrc{,.js,.cjs,.json,.yml,.yaml}}`],
  ['tsc', 'tsconfig.json'],
  ['turbo', 'turbo.json'],
  ['nx', 'nx.json'],
  ['lerna', 'lerna.json'],
  ['make', '{GNUmakefile,makefile,Makefile}'],
  // `python -m pytest` would run a pytest.py in the folder instead of the real one.
  ['pytest', '{pyproject.toml,{,.}pytest.{ini,toml},tox.ini,setup.cfg,conftest.py,pytest.py}'],
  ['mypy', '{pyproject.toml,{,.}mypy.ini,setup.cfg,mypy.py}'],
  ['ruff', '{pyproject.toml,{,.}ruff.toml,ruff.py}'],
  ['cargo', '{Cargo.toml,build.rs,.cargo/config{,.toml},rust-toolchain{,.toml}}'],
  ['go', '{go.mod,go.work}'],
  ['black', 'pyproject.toml'],
  ['prettier', `{.prettierrc{,.json,.yml,.yaml,.${SCRIPT}},prettier.config.${SCRIPT},.prettierignore}`],
  ['deno', 'deno.{json,jsonc}'],
  ...['mvn', 'mvnw'].map((name) => [name, MAVEN_FILES] as const),
  ...['gradle', 'gradlew'].map((name) => [name, GRADLE_FILES] as const),
  ['dotnet', '{global.json,Directory.Build.{props,targets},nuget.config}'],
]);

const INTERPRETER =
  /^(?:node|tsx|ts-node|bun|deno|zx|(?:ba|z|da)?sh|source|\.|python[\d.]*|ruby|perl|php|pwsh)$/;
const LAUNCHER = /^(?:\w+=.*|env|cross-env|exec|time|npx|c8|nyc|run|uv|poetry)$/;
const LAUNCHING_PAIR =
  /^(?:python[\d.]* -m|(?:pnpm|yarn|bundle) (?:exec|dlx)|(?:pdm|pipenv|hatch|conda|(?:micro)?mamba) run)$/;
const KEYWORD = /^(?:if|then|else|do|!|\{|xargs|uvx|bunx)$/;
const LOADS_FILE = /^(?:-[rcfp]|--(?:require|import|loader|config|project|file|env-file|test-reporter))$/;
const RUNS_NO_SCRIPT = /^(?:-[emp]|--(?:test|eval|print|check))$/;
const RUNNER = /\.(?:\w*sh|ps1)$|(?:^|\/)(?:(?:scripts|bin|tools)\/|run[^/]*$)/;
const WORD_OR_OPERATOR = /(?:"[^"\n]*"|'[^'\n]*'|[^\s"';&|()])+|[;&|()\n]/g;

const WATCH_FLAG = /(?<= )--watch(?:All|-path=\S+)?(?:=true)?(?=\s|$)/g;
const SHORT_WATCH = /(\b(?:tsc|mocha|ava|vitest)\b[^;&|\n]{0,200}?) -w(?=\s|$)/g;
const WATCHER =
  /(?:^|[\s/])(?:nodemon|chokidar|onchange|watchexec|tsc-watch|ptw|(?:cargo|tsx)[ -]watch|cypress open)\b/;

/** A word as the system's shell will take it, whatever it holds. */
export function quote(word: string, platform = process.platform): string {
  if (/^[\w./:=@+-]+$/.test(word)) return word;
  if (platform !== 'win32') return `'${word.replaceAll("'", `'\\''`)}'`;
  // cmd.exe expands %NAME% even within quotes, so each percent sign steps out of them to be escaped.
  const escaped = word.replace(/[\r\n]/g, ' ').replace(/(\\*)("|%|$)/g, '$1$1$2');
  return `"${escaped.replaceAll('"', '""').replaceAll('%', '"^%"')}"`;
}

/** The words of each simple command in a shell line. Good enough to see what it names, not to run it. */
export function commandsIn(line: string): string[][] {
  return listIn(line).map(({ words }) => words);
}

/** The words of each command as they are written, if the line is no more than commands joined by `&&`. */
export function simpleCommandsIn(line: string): string[][] | undefined {
  const tokens = line.trim().match(WORD_OR_OPERATOR) ?? [];
  const bare = line.replace(/'[^'\n]*'|"[^"\n`]*"/g, '');
  if (/[;|()\n<>`#"'&]|\\\s/.test(bare.trim().replaceAll('&&', '')) || line.includes('\\"')) return undefined;
  const commands: string[][] = [[]];
  for (const token of tokens) {
    if (token === '&') commands.push([]);
    else commands.at(-1)?.push(token);
  }
  return commands.filter((words) => words.length > 0);
}

export function unquote(word: string): string {
  return word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2');
}

/** Whether a change to this file may add a check, or alter what one runs. */
export function definesChecks(path: string): boolean {
  const names = [...CONFIGURATION.values(), '.vscode/{tasks,settings}.json'].flatMap((each) =>
    braceExpand(each),
  );
  return /\.(?:slnx?|(?:cs|fs|vb)proj)$/.test(path) || names.some((name) => `/${path}`.endsWith(`/${name}`));
}

/** The names of a program's configuration files, with braces. */
export function configurationOf(program: string): string {
  return CONFIGURATION.get(program) ?? '';
}

export interface ListItem {
  readonly words: string[];
  /** What stands between it and the next command: `&&`, `|`, `;`, `)||`. */
  operator: string;
}

export function listIn(line: string): ListItem[] {
  let last: ListItem = { words: [], operator: '' };
  const list = [last];
  for (const [token] of line.matchAll(WORD_OR_OPERATOR)) {
    if (/^[;&|()\n]$/.test(token)) last.operator += token;
    else {
      if (last.operator !== '') list.push((last = { words: [], operator: '' }));
      last.words.push(token.replace(/["']/g, '').replaceAll('\\', '/'));
    }
  }
  return list;
}

/** The commands of a script that can fail without its exit code saying so, as in `a | tee`, `a || true` or `a; echo`. */
export function swallowedIn(list: readonly ListItem[], script: string): Set<ListItem> {
  const stopsOnError = /(?:\bset|^#!.*sh) +(?:-\w+ +)*-(?:[a-z]*e|o errexit)/m.test(script);
  const heedsPipes = /pipefail|PIPESTATUS/.test(script);
  const swallowed = new Set<ListItem>();
  // From the end: whether a later command sets the exit code, and whether one passes a failure on.
  let [isFollowed, isPassedOn, isLost] = [false, false, false];
  for (const item of list.toReversed()) {
    const operator = item.operator.replace(/[()]|(?<=[&|])\n+/g, '');
    if (/^[;\n]/.test(operator)) isLost = isFollowed && !stopsOnError;
    if (operator === '||' || operator === '&') isLost = true;
    const isPiped = /^\|&?$/.test(operator) && !heedsPipes;
    if (isPiped || (isLost && !isPassedOn)) swallowed.add(item);
    const command = item.words.join(' ');
    isFollowed ||= !/^(?:|fi|esac|\})$/.test(command);
    isPassedOn ||= /^(?:\{ |then |else )?(?:false$|exit(?! 0)\b)/.test(command);
  }
  return swallowed;
}

export interface Invocation {
  /** As it was written, and its bare name. */
  readonly path: string;
  readonly program: string;
  readonly args: readonly string[];
}

/** The program that a simple command comes to, past variables, shell keywords and launchers. */
export function invocationOf(words: readonly string[]): Invocation {
  let start = 0;
  while (start < words.length) {
    const [word = '', next = ''] = words.slice(start, start + 2);
    const isOwnFlag = start > 0 && word.startsWith('-');
    const namesEnvironment =
      start > 0 && /^(?:-[np]|--name|--prefix)$/.test(word) && words[start - 1] !== 'time';
    if (namesEnvironment || LAUNCHING_PAIR.test(`${programOf(word)} ${next}`)) start += 2;
    else if (isOwnFlag || LAUNCHER.test(word) || KEYWORD.test(word)) start += 1;
    else break;
  }
  const [path = '', ...args] = words.slice(start);
  return { path, program: programOf(path).replace(/(?<=.)@.*/, ''), args };
}

/** The files that decide what a line does: scripts that it runs and the configuration of its programs. */
export function filesBehind(line: string, cwd: string): string[] {
  const files: string[] = [];
  let folder = cwd;
  for (const words of commandsIn(line)) {
    if (words[0] === 'cd') folder = posix.join(folder, words[1] ?? '.');
    const configuration = words.flatMap((word) => braceExpand(configurationOf(programOf(word))));
    const named = [...configuration, ...scriptsOf(words)].filter(
      (name) => name !== '' && !posix.isAbsolute(name),
    );
    files.push(...named.map((name) => posix.join(folder, name)));
  }
  return files.filter((path) => !path.startsWith('../'));
}

/** Not the files that a program merely works on: `eslint src/a.js` is the same check after a change to `a.js`. */
function scriptsOf(words: readonly string[]): string[] {
  const parts = words.flatMap((word) => (word.startsWith('--') ? word.split('=') : [word]));
  const loaded = parts.filter((part, index) => LOADS_FILE.test(parts[index - 1] ?? '') && isFileName(part));
  const [program = '', ...rest] = words.filter((word) => !LAUNCHER.test(word));
  const own = isFileName(program) ? [program] : [];
  if (!INTERPRETER.test(programOf(program))) return [...own, ...loaded];
  const script = rest.find(
    (word, index) =>
      RUNS_NO_SCRIPT.test(word) || (!word.startsWith('-') && !LOADS_FILE.test(rest[index - 1] ?? '')),
  );
  if (script === undefined || script.startsWith('-') || isTestItself(script)) return [...own, ...loaded];
  const implied =
    program === 'node' && posix.extname(script) === '' ? [`${script}.js`, `${script}/index.js`] : [];
  return [...own, ...loaded, script, ...implied];
}

/** `node sum.test.js` is the same check after a change to that test, as `node --test` is. A runner is no test. */
function isTestItself(script: string): boolean {
  return isTestFile(script) && !RUNNER.test(script);
}

function isFileName(word: string): boolean {
  return /[./]/.test(word) && !/^-|^\.+$|[*$(]/.test(word);
}

function programOf(word: string): string {
  return posix.basename(word).replace(/\.(?:exe|cmd|bat|js)$/, '');
}

/** The line with its test runners told to run once. It is unchanged if they already do. */
export function withoutWatching(line: string): string {
  return line
    .replace(WATCH_FLAG, '')
    .replace(SHORT_WATCH, '$1')
    .replace(/\bvitest (?:watch|dev)\b/g, 'vitest run')
    .replace(/\bng test\b(?!.{0,200}--(?:no-)?watch)/g, '$& --watch=false')
    .replace(/\bkarma start\b(?![^;&|\n]{0,200}--single-run)[^;&|\n]*/g, '$& --single-run ');
}

export function watches(line: string): boolean {
  return WATCHER.test(line) || withoutWatching(line) !== line;
}

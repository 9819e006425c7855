/** What is known of the programs that checks start: which rewrite files, and which run no test. */
import { posix } from 'node:path';
import * as z from 'zod';
import { isTestFile } from '../../base/file-kinds';
import type { Check } from '../../workspace/ports';
import { enclosing, type Project } from './project';
import type { Step } from './reach';

/** Flags and variables that mean the same to every program that has them. */
const FIXING_WORD =
  /^--(?:fix(?:-only)?|auto-?fix|write|apply(?:-unsafe)?|in-place|auto-?correct(?:-all)?|bless|force-regen|regen-all|(?:test-)?update-?snapshots?|snapshot-update)(?:=(?!false|0|none).*)?$|^--inline-snapshot=.*(?:fix|create|update|trim)|^(?:UPDATE_(?:SNAP\w*|EXPECT|GOLDEN\w*)|\w*(?:SNAPSHOTS?|INSTA)_UPDATE|TAP_SNAPSHOT)=(?!0|false|no|$)/i;
/** The rest are matched against a program's name and its arguments. */
const FIXING_FLAG = [
  /^(?:jest|vitest|ava|playwright|bun|react-scripts|craco)\b.* (?:-u|--update)(?: |=true|$)/,
  /^(?:npm|pnpm|yarn)\b.*\btest\S* (?:.* )?-u(?: |$)/,
  /^(?:prettier|gofmt|gofumpt|goimports|shfmt|codespell)\b.* -[ls]*w[ls]*(?: |$)/,
  /^(?:sed|clang-format|autopep8|autoflake|yapf)\b.* -r?i/,
  /^rubocop\b.* -[aAx](?: |$)/,
  /^go test\b.* --?update\b/,
];
const FIXES_BY_DEFAULT =
  /^(?:black|isort|rustfmt|pyupgrade|phpcbf|lint-staged|pre-commit run|ruff format|(?:cargo(?: \+\S+)?|go|deno|dprint|terraform) (?:fmt|fix)|go mod tidy|cargo insta accept|(?:dotnet|mix) format|vue-cli-service lint|(?:gts|php-cs-fixer) fix)(?: |$)/;
const ONLY_REPORTS = / (?:--?(?:check[\w-]*|diff|dry-run|no-fix|verify-no-changes|version)|-c)(?: |$)/;

const DOES_NOTHING = /^(?:|echo|printf|true|:|exit|cd|set|export|pwd|sleep|mkdir|rm|rimraf|cp|touch)(?: |$)/;
const ONLY_ANALYSES =
  /^(?:eslint|oxlint|tslint|stylelint|standard|xo|biome|prettier|(?:vue-)?tsc|ruff|mypy|pyright|flake8|pylint|black|isort|shellcheck|gofmt|golangci-lint|webpack|rollup|esbuild|(?:vite|next) (?:build|lint)|cargo (?:clippy|check|build|fmt)|go (?:vet|build)|node (?:--check|-c))(?: |$)| --(?:no-run|listTests|collect-only)(?: |$)/;
const FINDS_TEST_FILES = /^(?:jest|vitest|mocha|node(?: -\S+)* --test)(?: run)?(?: -\S+(?: [a-z]+)?)*$/;
const PLUMBING =
  /^(?:cat|tee|head|tail|find|ls|sort|sed|grep|awk|tr|cut|wc|dirname|basename|date|which|command|kill|trap|mv|chmod|clear|for|while|done|fi|case|esac|read|local|unset|shift|source|\.|\[+|test|\}|.*\$)$/;
const RUNS_SCRIPT = /^(?:node|tsx|python[\d.]*)(?: --test)? ([^\s-]\S*)$/;
const ASSERTS = /\b(?:assert|expect|should|throw|exit(?:Code)?)\b/;
const MOST_TEST_FILES = 300;

const ruffSchema = z.object({ fix: z.boolean(), 'fix-only': z.boolean(), extend: z.string() }).partial();
const pyprojectSchema = z.object({ tool: z.object({ ruff: ruffSchema }) });

function lineOf({ program, args }: Step): string {
  return [program, ...args].join(' ');
}

/** The first step that would rewrite files, in words for a person. */
export async function fixerAmong(project: Project, steps: readonly Step[]): Promise<string | undefined> {
  for (const step of steps) {
    const line = lineOf(step);
    if (/^(?:echo|printf)$/.test(step.program)) continue;
    // Of a script's line only the telling word is passed on: the rest may hold a token.
    const word = step.words.find((each) => FIXING_WORD.test(each));
    if (word !== undefined)
      return word.startsWith('-') ? `${step.program} ${word}` : `${word} ${step.program}`;
    const flag = FIXING_FLAG.map((pattern) => pattern.exec(line)?.[0].trim().split(' ').at(-1)).find(Boolean);
    if (flag !== undefined) return `${step.program} ${flag}`;
    const fixer = FIXES_BY_DEFAULT.exec(line)?.[0].trim();
    if (fixer !== undefined && !ONLY_REPORTS.test(line)) return fixer;
    const file = await fixingConfiguration(project, step);
    if (file !== undefined) return `${step.program}, as ${file} sets it up`;
  }
  return undefined;
}

async function fixingConfiguration(project: Project, step: Step): Promise<string | undefined> {
  if (step.program === 'ruff') return fixingRuffFile(project, step);
  const { files = [], setting } = FIXING_SETTINGS.get(step.program) ?? {};
  for (const path of enclosing(step.cwd).flatMap((folder) => files.map((name) => posix.join(folder, name)))) {
    if (setting?.(await project.text('.', path))) return path;
  }
  return undefined;
}

const isOn = (key: string) => (text: string) =>
  new RegExp(String.raw`^[^#/\n]*\b${key}["']? *[:=] *true\b`, 'm').test(text);
const FIXING_SETTINGS = new Map([
  [
    'pytest',
    {
      files: ['pyproject.toml', 'pytest.ini', '.pytest.ini', 'pytest.toml', 'tox.ini', 'setup.cfg'],
      setting: (text: string): boolean =>
        (/^addopts\b.*(?:\r?\n[ \t].*)*/m.exec(text)?.[0] ?? '')
          .split(/[\s"',[\]]+/)
          .some((word) => FIXING_WORD.test(word)),
    },
  ],
  ['vitest', { files: scriptNames('vitest.config', 'vite.config'), setting: isOn('update') }],
  [
    'stylelint',
    {
      files: ['.stylelintrc', '.stylelintrc.json', ...scriptNames('stylelint.config')],
      setting: isOn('fix'),
    },
  ],
  ['golangci-lint', { files: ['.golangci.yml', '.golangci.yaml', '.golangci.toml'], setting: isOn('fix') }],
]);

function scriptNames(...stems: readonly string[]): string[] {
  return stems.flatMap((stem) => ['js', 'cjs', 'mjs', 'ts', 'mts'].map((ending) => `${stem}.${ending}`));
}

async function fixingRuffFile(project: Project, { args, cwd }: Step): Promise<string | undefined> {
  if (args[0] === 'format' || args.includes('--diff')) return undefined;
  const given = args.flatMap((word) => word.split('=')).filter((word) => word.endsWith('.toml'));
  const usual = enclosing(cwd).flatMap((folder) =>
    ['.ruff.toml', 'ruff.toml', 'pyproject.toml'].map((name) => posix.join(folder, name)),
  );
  const paths = new Set([...given.map((name) => posix.join(cwd, name)), ...usual]);
  for (const path of paths) {
    const settings = path.endsWith('pyproject.toml')
      ? (await project.toml('.', path, pyprojectSchema))?.tool.ruff
      : await project.toml('.', path, ruffSchema);
    if ((['fix', 'fix-only'] as const).some((key) => settings?.[key] && !args.includes(`--no-${key}`)))
      return path;
    if (settings?.extend) paths.add(posix.join(posix.dirname(path), settings.extend));
  }
  return undefined;
}

/** Whether a step does no more than start others, or move text and files about. */
export function isPlumbing(step: Step): boolean {
  return step.delegates || DOES_NOTHING.test(lineOf(step)) || PLUMBING.test(step.program);
}

/** Whether none of the steps can be a test. A program that is not known may be one. */
export async function runsNoTest(project: Project, steps: readonly Step[]): Promise<boolean> {
  for (const step of steps) {
    const line = lineOf(step);
    if (step.delegates || DOES_NOTHING.test(line) || ONLY_ANALYSES.test(line)) continue;
    const script = RUNS_SCRIPT.exec(line)?.[1];
    const files = FINDS_TEST_FILES.test(line)
      ? project.files.filter(isTestFile)
      : project.files.filter((path) => script !== undefined && path === project.pathOf(step.cwd, script));
    if (files.length === 0 && !FINDS_TEST_FILES.test(line)) return false;
    for (const path of files) if ((await codeOf(project, path)) !== '') return false;
  }
  return true;
}

/** Whether the exit code may be 0 though a step that does the check's work failed, or never ran. */
export function hidesFailure(kind: Check['kind'], steps: readonly Step[]): boolean {
  return steps.some(
    (step) => step.isUnheeded && !isPlumbing(step) && !(kind === 'test' && ONLY_ANALYSES.test(lineOf(step))),
  );
}

/** The test files that assert by themselves. `node --test` counts any file that declares no test as one that passed. */
export async function assertingFiles(project: Project, steps: readonly Step[]): Promise<string[]> {
  const files: string[] = [];
  if (!steps.some(({ args }) => args.includes('--test'))) return files;
  const scripts = project.files.filter((path) => isTestFile(path) && /\.[cm]?[jt]s$/.test(path));
  for (const path of scripts.slice(0, MOST_TEST_FILES)) {
    const code = await codeOf(project, path);
    const statements = code.replace(/\brequire\([^)]*\)/g, '');
    if (!code.includes('node:test') && ASSERTS.test(code) && /\(|\bthrow\b/.test(statements))
      files.push(path);
  }
  return files;
}

/** A file without its comments. */
async function codeOf(project: Project, path: string): Promise<string> {
  const text = await project.text('.', path);
  return text.replace(/^[ \t]*(?:\/\/.*|#.*|\/\*(?:[^]*?\*\/|[^]*))/gm, '').trim();
}

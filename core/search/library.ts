/** The files of one look, each read once, and the ways from a name to its definition. */
import { posix } from 'node:path';
import { failureOf } from '../base/errors';
import type { ScanListener, Workspace } from '../workspace/ports';
import { scanText } from '../workspace/scan';
import { COMMENT, type OutlineEntry } from './declarations';
import { isBuilt, isProductCode } from './kinds';
import {
  CONSTRUCTOR,
  DELEGATING_LINES,
  extentOf,
  readSource,
  readText,
  type SourceFile,
  type Unit,
} from './source';

const MAX_FILES_PER_LOOKUP = 6;
const MAX_NAMESAKES = 2;
const ENDINGS = ['', '.js', '.ts', '.tsx', '.jsx', '.mjs', '.cjs', '/index.js', '/index.ts'];
const DEFAULT_EXPORT = /^(?:module\.exports =|export default) (?:async )?(?:function\*? ?|class )?([\w$]*)/;
const PASSED_ALONG = /require\(|Symbol\(/;

export interface Definition {
  readonly source: SourceFile;
  readonly unit: Unit;
}

interface Lookup {
  /** `compare`, called inside this definition of `compare`, is most often another's. */
  readonly except?: Unit | undefined;
  /** For other names, only the files read so far are searched. */
  readonly isWorthPass?: (name: string) => boolean;
}

/** The files of one look, each read once, and the way from a name to its definition. */
export class Library {
  /** A pass ran out of time, so what it did not see may yet be there. */
  timedOut = false;
  private listing: Promise<string[]> | undefined;
  private readonly sources = new Map<string, SourceFile | undefined>();

  constructor(
    readonly workspace: Workspace,
    readonly signal: AbortSignal,
  ) {}

  /** In a tree too large for one pass, what was seen in time is better than a failed task. */
  async scan(pattern: string, onFile: ScanListener): Promise<void> {
    if (this.timedOut) return;
    await this.workspace.scan(pattern, onFile, this.signal).catch((error: unknown) => {
      if (failureOf(error).code !== 'search_timed_out') throw error;
      this.timedOut = true;
    });
  }

  files(): Promise<string[]> {
    return (this.listing ??= this.workspace.files());
  }

  async read(path: string): Promise<SourceFile | undefined> {
    this.signal.throwIfAborted();
    if (!this.sources.has(path)) this.sources.set(path, await readSource(this.workspace, path));
    return this.sources.get(path);
  }

  /** What each name stands for in `from`: its own definition, else an import, else the nearest namesakes. */
  async definitionsOf(
    names: readonly string[],
    from: SourceFile,
    { except, isWorthPass = () => true }: Lookup = {},
  ): Promise<Map<string, Definition[]>> {
    const found = new Map<string, Definition[]>();
    for (const name of names) {
      const own = definitionsIn(from, name).filter(({ unit }) => unit !== except);
      found.set(name, own.length > 0 ? own : await this.imported(name, from));
    }
    const elsewhere = names.filter((name) => found.get(name)?.length === 0 && /^\w+$/.test(name));
    const known = [...this.sources.values()].flatMap((source) =>
      source && elsewhere.some((name) => definitionsIn(source, name).length > 0) ? [source.path] : [],
    );
    const scanned = await filesDefining(this, elsewhere.filter(isWorthPass));
    const paths = [...new Set([...known, ...scanned.keys()])].filter(
      (path) => path !== from.path && isProductCode(path) && languageOf(path) === languageOf(from.path),
    );
    const distance = (path: string): number => Number(isBuilt(path)) * 1000 - sharedLength(path, from.path);
    const nearest = paths.sort((a, b) => distance(a) - distance(b) || (a < b ? -1 : 1));
    for (const path of nearest.slice(0, MAX_FILES_PER_LOOKUP)) {
      const source = await this.read(path);
      for (const name of elsewhere) {
        const nearer = found.get(name) ?? [];
        if (source && (nearer.length === 0 || !isBuilt(path)))
          found.set(name, [...nearer, ...definitionsIn(source, name)].slice(0, MAX_NAMESAKES));
      }
    }
    return found;
  }

  private async imported(name: string, from: SourceFile): Promise<Definition[]> {
    for (const line of from.lines) {
      const [, names, specifier] = /^(.{1,200})(?:require\(|from )['"](\.[^'"]*)['"]/.exec(line) ?? [];
      if (!specifier || !names?.split(/[^\w$]+/).includes(name)) continue;
      const source = await this.module(posix.join(posix.dirname(from.path), specifier));
      if (!source) return [];
      const named = definitionsIn(source, name);
      return named.length > 0 || names.includes('{') ? named : defaultExport(source);
    }
    return [];
  }

  private async module(path: string): Promise<SourceFile | undefined> {
    const manifest = await readText(this.workspace, posix.join(path, 'package.json'));
    const main = /"main":\s*"([^"]+)"/.exec(manifest?.text ?? '')?.[1] ?? '.';
    const base = posix.join(path, main).replace(/\/$/, '');
    for (const candidate of [...ENDINGS.map((ending) => base + ending), base.replace(/\.js$/, '.ts')]) {
      const source = await this.read(candidate);
      if (source) return source;
    }
    return undefined;
  }
}

export function definitionsIn(source: SourceFile, name: string): Definition[] {
  if (source.format !== 'code') return [];
  return source.units
    .filter(({ defines }) => defines?.name === name)
    .filter(({ defines }) => !PASSED_ALONG.test(source.lines[(defines?.startLine ?? 0) - 1] ?? ''))
    .slice(0, MAX_NAMESAKES)
    .map((unit) => ({ source, unit }));
}

function defaultExport(source: SourceFile): Definition[] {
  const index = source.lines.findIndex((line) => DEFAULT_EXPORT.test(line));
  const named = definitionsIn(source, DEFAULT_EXPORT.exec(source.lines[index] ?? '')?.[1] ?? '');
  const unit = source.units.find(({ first, last }) => first <= index && index <= last);
  return named.length > 0 || !unit ? named : [{ source, unit }];
}

function languageOf(path: string): string {
  return posix
    .extname(path)
    .replace(/^\.(?:[cm]?[jt]sx?|vue|svelte)$/, '.js')
    .replace(/^\.[ch](?:c|h|pp|xx)?$/, '.c');
}

function sharedLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length += 1;
  return length;
}

const KEYWORDS = 'function|def|class|fn|func|interface|type|struct|enum|trait|const|let|var';

/** The files in which a line looks like the definition of one of `names`, which are plain identifiers, and of which. */
export async function filesDefining(
  library: Library,
  names: readonly string[],
  among?: readonly string[],
): Promise<Map<string, string[]>> {
  const paths = new Map<string, string[]>();
  if (names.length === 0) return paths;
  const name = `(?:${names.join('|')})`;
  const forms = [
    String.raw`\b(?:${KEYWORDS})\*? (?:\([^()]*\) )?${name}\b(?: ?[^ =]| = (?:[^r]|r[^e]|re[^q]))`,
    String.raw`\b${name} ?[=:] ?(?:async )?(?:function\b|\(.*=>)`,
    String.raw`^[\w\t <>*&:]*\b${name} ?\([^;]*\{\s*$`,
    String.raw`^(?:\w+[ *]+)+${name}\([^;]*$`,
    String.raw`^${name}(?:: .+)? = `,
  ];
  const onFile: ScanListener = (path, found) => {
    const defined = found.flatMap(({ text }) => text.split(/\W+/).find((word) => names.includes(word)) ?? []);
    if (defined.length > 0) paths.set(path, [...new Set(defined)]);
  };
  // Where the files that have the names are known and few, reading them spares a pass.
  if (!among || among.length > MAX_FILES_PER_LOOKUP) await library.scan(forms.join('|'), onFile);
  else
    for (const path of among)
      onFile(path, scanText((await library.read(path))?.lines.join('\n') ?? '', forms.join('|')));
  return paths;
}

const CALL = /(?<![\w$])(\.?)([A-Za-z_$#][\w$]{0,60})(?:\.(?:call|apply))? ?\(/g;
const NOT_A_CALLEE =
  /^(?:if|for|while|switch|catch|return|function|typeof|await|async|super|import|require|log|debug|it|test|describe|expect|assert\w*|ok|throws|rejects|(?:not)?(?:deep)?(?:strict)?(?:deep)?equals?|to(?:Be|Equal|Have|Throw|Match)\w*)$/i;
const PYTHONS_OWN =
  /^(?:def|not|and|or|in|elif|print|append|extend|format|items|len|str|int|isinstance|range)$/;
const BUILT_IN = [Array, String, Object, Promise, RegExp, Math, Number].flatMap((kind) => [
  kind,
  ...('prototype' in kind ? [kind.prototype as object] : []),
]);
const MAX_NAMES = 16;
/** How many functions have their calls followed. Each may cost a pass over the workspace. */
const FOLLOWED = 10;
/** What a function passes on to those that it calls: more if it does little itself. */
const PASSED_ON = { usually: 0.8, byDelegate: 0.97 };
/** The more functions share a suspicion, the less falls on each. */
const DILUTION = 0.15;

/** A definition, and how surely it takes part in what is being looked for: at most 1. */
export interface Lead extends Definition {
  readonly weight: number;
  readonly reason: string;
}

/** The definitions of what some lines call, less the language's own methods and a test's assertions. */
export async function calleesOf(
  source: SourceFile,
  lines: readonly string[],
  library: Library,
  caller?: Unit,
): Promise<Definition[]> {
  const own = caller?.defines?.name;
  const body = lines.filter((line) => !COMMENT.test(line)).join('\n');
  // A signature looks like a call.
  const code = own ? body.replace(own, '') : body;
  const names = [...code.matchAll(CALL)].flatMap(([, dot, name = '']) => {
    const isBuiltIn = dot
      ? BUILT_IN.some((owner) => name in owner)
      : /^[A-Z]/.test(name) && name in globalThis;
    const isPythons = source.path.endsWith('.py') && PYTHONS_OWN.test(name);
    return isBuiltIn || isPythons || NOT_A_CALLEE.test(name) ? [] : [name];
  });
  const found = await library.definitionsOf([...new Set(names)].slice(0, MAX_NAMES), source, {
    except: caller,
  });
  return [...found.values()].flat().filter(isCallable).map(whatRuns);
}

function isCallable({ source, unit }: Definition): boolean {
  // An interface only declares its methods, while an enum's have bodies.
  const isDeclared = ({ kind, startLine }: OutlineEntry): boolean =>
    kind === 'type' && !/\benum\b/.test(source.lines[startLine - 1] ?? '');
  if (unit.within.some(isDeclared)) return false;
  return (
    unit.defines?.kind !== 'variable' || source.lines[unit.defines.startLine - 1]?.includes('(') === true
  );
}

/** Calling a class runs its constructor. A short one is in the class's own unit. */
function whatRuns(definition: Definition): Definition {
  const { source, unit } = definition;
  const constructor = source.units.find(
    ({ defines, within }) => within.at(-2) === unit.defines && CONSTRUCTOR.test(defines?.name ?? ''),
  );
  return unit.defines?.kind === 'class' && constructor ? { source, unit: constructor } : definition;
}

export function sharing(weight: number, callees: readonly Definition[], reason: string): Lead[] {
  return callees.map((callee) => ({ ...callee, weight: weight / callees.length ** DILUTION, reason }));
}

/** `leads`, and what they call in turn, each once and the surest first. */
export async function followCalls(leads: readonly Lead[], library: Library): Promise<Lead[]> {
  const waiting = [...leads];
  const reached = new Map<Unit, Lead>();
  for (let lead; (lead = waiting.sort((a, b) => b.weight - a.weight).shift());) {
    if (reached.has(lead.unit)) continue;
    const { source, unit, weight } = lead;
    if (reached.set(unit, lead).size > FOLLOWED) continue;
    const { first, last } = extentOf(unit);
    const callees = await calleesOf(source, source.lines.slice(first, last + 1), library, unit);
    const share = last - first < DELEGATING_LINES ? PASSED_ON.byDelegate : PASSED_ON.usually;
    const reason = `called by ${unit.within.at(-1)?.name ?? source.path}`;
    waiting.push(...sharing(weight * share, callees, reason));
  }
  return [...reached.values()];
}

import { posix } from 'node:path';
import { failureOf } from '../../errors';
import type { ScanListener, Workspace } from '../../host/ports';
import { filesDefining } from './definitions';
import { readSource, readText, type Source, type Unit } from './source';
import { isBuilt, isProductCode } from './standing';

const MAX_FILES_PER_LOOKUP = 6;
const MAX_NAMESAKES = 2;
const ENDINGS = ['', '.js', '.ts', '.tsx', '.jsx', '.mjs', '.cjs', '/index.js', '/index.ts'];
const DEFAULT_EXPORT = /^(?:module\.exports =|export default) (?:async )?(?:function\*? ?|class )?([\w$]*)/;
const PASSED_ALONG = /require\(|Symbol\(/;

export interface Definition {
  readonly source: Source;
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
  private readonly sources = new Map<string, Source | undefined>();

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

  async read(path: string): Promise<Source | undefined> {
    this.signal.throwIfAborted();
    if (!this.sources.has(path)) this.sources.set(path, await readSource(this.workspace, path));
    return this.sources.get(path);
  }

  /** What each name stands for in `from`: its own definition, else an import, else the nearest namesakes. */
  async definitionsOf(
    names: readonly string[],
    from: Source,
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
    const paths = [...new Set([...known, ...scanned])].filter(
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

  private async imported(name: string, from: Source): Promise<Definition[]> {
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

  private async module(path: string): Promise<Source | undefined> {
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

export function definitionsIn(source: Source, name: string): Definition[] {
  if (source.format !== 'code') return [];
  return source.units
    .filter(({ defines }) => defines?.name === name)
    .filter(({ defines }) => !PASSED_ALONG.test(source.lines[(defines?.startLine ?? 0) - 1] ?? ''))
    .slice(0, MAX_NAMESAKES)
    .map((unit) => ({ source, unit }));
}

function defaultExport(source: Source): Definition[] {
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

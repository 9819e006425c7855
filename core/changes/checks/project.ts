import { join, posix } from 'node:path';
import type * as z from 'zod';
import { exists, readDisk } from '../../host/disk';
import type { Check, Host } from '../../host/ports';
import { listDisk, walkArguments } from '../../host/search';
import { decodeText } from '../../host/text';
import { parseJson } from '../../json';

/** Manifests in here describe sample or foreign code, not a part of the project. */
const NOT_OURS = /(?:^|\/)(?:_*fixtures?_*|testdata|vendor|third[_-]party|site-packages)\//i;
const MAX_FOLDERS = 500;
const LONGEST_LENIENT_JSON = 1_000_000;

/** A check before it has a unique name: `name` is what it would like to be called within its folder. */
export interface Candidate extends Check {
  /** Tells it from another of the same name: `npm`, `pytest`, `make`. */
  readonly tool: string;
}

/** The project as it is on disk, which is what a check will run against. */
export class Project {
  constructor(
    readonly root: string,
    readonly files: readonly string[] = [],
  ) {}

  static async open(host: Host): Promise<Project> {
    const files = await listDisk(host, await walkArguments(host.root));
    return new Project(host.root, files.filter((path) => !NOT_OURS.test(path)).sort());
  }

  /** The folders that hold a file of such a name, outermost first. */
  foldersWith(...names: readonly string[]): string[] {
    const holders = this.files.filter((path) => names.includes(posix.basename(path)));
    return [...new Set(holders.map((path) => posix.dirname(path)))]
      .sort((a, b) => depthOf(a) - depthOf(b))
      .slice(0, MAX_FOLDERS);
  }

  has(folder: string, name: string): Promise<boolean> {
    return exists(join(this.root, folder, name));
  }

  /** Empty for a file that is missing or unreadable, which then defines no check. */
  async text(folder: string, name: string): Promise<string> {
    const bytes = await readDisk(this.root, posix.join(folder, name)).catch(() => undefined);
    return (bytes && (await decodeText(bytes))?.text) ?? '';
  }

  /** Allows comments and trailing commas. */
  async json<Shape>(folder: string, name: string, schema: z.ZodType<Shape>): Promise<Shape | undefined> {
    const text = await this.text(folder, name);
    return schema.safeParse(parseJson(text) ?? (await parseLeniently(text))).data;
  }
}

/** Reads past a slip, so that a manifest which a change broke still has checks to fail. */
async function parseLeniently(text: string): Promise<unknown> {
  if (text === '' || text.length > LONGEST_LENIENT_JSON) return undefined;
  const { parse } = await import('jsonc-parser');
  try {
    return parse(text, [], { allowTrailingComma: true }) as unknown;
  } catch {
    // Nested deeper than the parser's stack.
    return undefined;
  }
}

/** A folder and those around it, innermost first, ending with `.`. */
export function enclosing(folder: string): string[] {
  const parent = posix.dirname(folder);
  return parent === folder ? [folder] : [folder, ...enclosing(parent)];
}

export function depthOf(folder: string): number {
  return enclosing(folder).length - 1;
}

export function kindOf(name: string): Check['kind'] {
  if (/type[\s:_-]?check|check[\s:_-]?types|^(?:test:)?types$|\b(?:tsc|mypy|pyright)\b/i.test(name))
    return 'typecheck';
  if (/lint(?:er|ing)?\b|\b(?:ruff|clippy|vet)\b/i.test(name)) return 'lint';
  return /(?:\b|_|py|vi|unit)tests?(?:\b|_)|\b(?:specs?|unit|jest|mocha)\b/i.test(name) ? 'test' : 'other';
}

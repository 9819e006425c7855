import { isAbsolute, join, posix, relative, sep } from 'node:path';
import type * as z from 'zod';
import { parseJson } from '../../base/json';
import { exists, readDisk } from '../../workspace/disk';
import type { Check, Host } from '../../workspace/ports';
import { listDisk, walkArguments } from '../../workspace/search';
import { decodeText } from '../../workspace/text';

/** Manifests in here describe sample or foreign code, not a part of the project. */
const NOT_OURS = /(?:^|\/)(?:_*fixtures?_*|testdata|vendor|third[_-]party|site-packages)\//i;
const MAX_FOLDERS = 500;
const LONGEST_LENIENT_JSON = 1_000_000;

/** The names of scripts, tasks and targets that check the formatting. A plain `format` rewrites it. */
export const FORMAT_CHECKS = ['format', 'fmt', 'prettier'].flatMap((word) =>
  [':', '-'].flatMap((mark) => [`${word}${mark}check`, `check${mark}${word}`]),
);

/** A check before it has a unique name: `name` is what it would like to be called within its folder. */
export interface Candidate extends Check {
  /** Tells it from another of the same name: `npm`, `pytest`, `make`. */
  readonly tool: string;
  /** The user or the project chose it over what a manifest gives. */
  readonly preferred?: boolean;
}

/** The project as it is on disk, which is what a check will run against. */
export class Project {
  private readonly texts = new Map<string, Promise<string>>();
  private readonly holders = new Map<string, string[]>();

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
    const holders =
      this.holders.get(names.join('/')) ??
      [
        ...new Set(
          this.files
            .filter((path) => names.includes(posix.basename(path)))
            .map((path) => posix.dirname(path)),
        ),
      ]
        .sort((a, b) => depthOf(a) - depthOf(b))
        .slice(0, MAX_FOLDERS);
    this.holders.set(names.join('/'), holders);
    return holders;
  }

  /** The path of a file as a command in `folder` names it; `undefined` outside the workspace. */
  pathOf(folder: string, name: string): string | undefined {
    const path = isAbsolute(name) ? relative(this.root, name).replaceAll(sep, '/') : posix.join(folder, name);
    return path.startsWith('../') || isAbsolute(path) ? undefined : path;
  }

  has(folder: string, name: string): Promise<boolean> {
    return exists(join(this.root, folder, name));
  }

  /** Empty for a file that is missing or unreadable, which then defines no check. */
  text(folder: string, name: string): Promise<string> {
    const path = this.pathOf(folder, name);
    if (path === undefined) return Promise.resolve('');
    const text = this.texts.get(path) ?? this.read(path);
    this.texts.set(path, text);
    return text;
  }

  private async read(path: string): Promise<string> {
    const bytes = await readDisk(this.root, path).catch(() => undefined);
    return (bytes && (await decodeText(bytes))?.text) ?? '';
  }

  async toml<Shape>(folder: string, name: string, schema: z.ZodType<Shape>): Promise<Shape | undefined> {
    const text = await this.text(folder, name);
    return text === '' ? undefined : parseWith((await import('smol-toml')).parse, text, schema);
  }

  async yaml<Shape>(folder: string, name: string, schema: z.ZodType<Shape>): Promise<Shape | undefined> {
    const text = await this.text(folder, name);
    return text === '' ? undefined : parseWith((await import('yaml')).parse, text, schema);
  }

  /** Allows comments and trailing commas. */
  async json<Shape>(folder: string, name: string, schema: z.ZodType<Shape>): Promise<Shape | undefined> {
    const text = await this.text(folder, name);
    return schema.safeParse(parseJson(text) ?? (await parseLeniently(text))).data;
  }
}

/** A broken file says nothing. */
function parseWith<Shape>(
  parse: (text: string) => unknown,
  text: string,
  schema: z.ZodType<Shape>,
): Shape | undefined {
  try {
    return schema.safeParse(parse(text)).data;
  } catch {
    return undefined;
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
  if (/^(?:format|fmt|prettier|black)$/i.test(name) || FORMAT_CHECKS.includes(name.toLowerCase()))
    return 'format';
  if (/lint(?:er|ing)?\b|\b(?:ruff|clippy|vet)\b/i.test(name)) return 'lint';
  return /(?:\b|_|py|vi|unit)tests?(?:\b|_)|\b(?:specs?|unit|jest|mocha)\b/i.test(name) ? 'test' : 'other';
}

/** Which packages of the workspace depend on which, from their manifests. */
import { posix } from 'node:path';
import { minimatch } from 'minimatch';
import * as z from 'zod';
import { enclosing, type Project } from './project';

interface Need {
  readonly name: string;
  /** Where the manifest gives a path. */
  readonly folder?: string;
  /** It is built from the workspace's own copy, not from a registry's. */
  readonly linked: boolean;
}

interface Package {
  readonly folder: string;
  readonly name: string | undefined;
  readonly needs: readonly Need[];
}

export interface Dependant {
  /** The path of its manifest. */
  readonly manifest: string;
  readonly linked: boolean;
}

type Reader = (project: Project, folder: string) => Promise<Omit<Package, 'folder'>>;

const READERS: Record<string, Reader> = {
  'package.json': nodePackage,
  'Cargo.toml': crate,
  'go.mod': goModule,
  'pyproject.toml': pythonPackage,
};

/** The packages that depend, directly or not, on one that holds a changed file. The nearest come first. */
export async function dependantsOf(project: Project, paths: readonly string[]): Promise<Dependant[]> {
  const dependants: Dependant[] = [];
  for (const [file, read] of Object.entries(READERS)) {
    const folders = project.foldersWith(file);
    if (folders.length < 2) continue;
    const packages: Package[] = [];
    for (const folder of folders) packages.push({ folder, ...(await read(project, folder)) });
    const owners = paths.map((path) => enclosing(posix.dirname(path)).find((it) => folders.includes(it)));
    const changed = packages.filter(({ folder }) => owners.includes(folder));
    const linked = reachedFrom(changed, packages, (need) => need.linked);
    for (const each of reachedFrom(changed, packages, () => true)) {
      if (!changed.includes(each))
        dependants.push({ manifest: posix.join(each.folder, file), linked: linked.has(each) });
    }
  }
  return dependants;
}

function reachedFrom(
  changed: readonly Package[],
  packages: readonly Package[],
  counts: (need: Need) => boolean,
): Set<Package> {
  const reached = new Set(changed);
  for (const { name, folder } of reached) {
    const isIt = (need: Need): boolean => counts(need) && (need.name === name || need.folder === folder);
    for (const other of packages) if (other.needs.some(isIt)) reached.add(other);
  }
  return reached;
}

const text = z.string().optional().catch(undefined);
const strings = z.array(z.string().catch('')).catch([]);
const tableOf = <Value>(value: z.ZodType<Value>): z.ZodType<Record<string, Value>> =>
  z.record(z.string(), value).catch({});
const pathFrom = (folder: string, path: string | undefined): string | undefined =>
  path && posix.join(folder, path).replace(/\/$/, '');

const versions = tableOf(z.string().catch(''));
const nodeSchema = z.object({
  name: text,
  workspaces: z.union([z.object({ packages: strings }).transform(({ packages }) => packages), strings]),
  dependencies: versions,
  devDependencies: versions,
  peerDependencies: versions,
  optionalDependencies: versions,
});

async function nodePackage(project: Project, folder: string): ReturnType<Reader> {
  const manifest = await project.json(folder, 'package.json', nodeSchema.partial());
  const { name, workspaces: _workspaces, ...tables } = manifest ?? {};
  const isMember = await isInNodeWorkspace(project, folder);
  const needs = Object.values(tables)
    .flatMap((table) => Object.entries(table))
    .map(([key, version]): Need => {
      const path = /^(?:file:|link:|portal:|workspace:(?=\.)|(?=\.))(.+)/.exec(version)?.[1];
      const alias = /^workspace:(.+)@/.exec(version)?.[1];
      const linked = isMember || path !== undefined || version.startsWith('workspace:');
      return { name: alias ?? key, folder: pathFrom(folder, path), linked };
    });
  return { name, needs };
}

async function isInNodeWorkspace(project: Project, folder: string): Promise<boolean> {
  const listSchema = z.object({ packages: strings });
  for (const top of enclosing(folder)) {
    const globs = [
      (await project.json(top, 'package.json', nodeSchema.partial()))?.workspaces,
      (await project.yaml(top, 'pnpm-workspace.yaml', listSchema))?.packages,
      (await project.json(top, 'lerna.json', listSchema))?.packages,
    ].flatMap((list) => list ?? []);
    const matches = (glob: string): boolean =>
      minimatch(posix.relative(top, folder), posix.normalize(glob).replace(/\/$/, ''));
    const excluded = globs.some((glob) => glob.startsWith('!') && matches(glob.slice(1)));
    if (!excluded && globs.some((glob) => top === folder || (!glob.startsWith('!') && matches(glob))))
      return true;
  }
  return false;
}

const sources = tableOf(z.object({ package: text, path: text, workspace: z.boolean() }).partial().catch({}));
const cargoTables = z
  .object({ dependencies: sources, 'dev-dependencies': sources, 'build-dependencies': sources })
  .partial();
const cargoSchema = cargoTables.extend({
  package: z.object({ name: text }).optional(),
  target: tableOf(cargoTables).optional(),
});

async function crate(project: Project, folder: string): ReturnType<Reader> {
  const {
    package: own,
    target = {},
    ...tables
  } = (await project.toml(folder, 'Cargo.toml', cargoSchema)) ?? {};
  const needs = [tables, ...Object.values(target)]
    .flatMap((group) => Object.values(group))
    .flatMap((table) => Object.entries(table))
    .map(([key, { package: name = key, path, workspace = false }]) => ({
      name,
      folder: pathFrom(folder, path),
      linked: workspace || path !== undefined,
    }));
  return { name: own?.name, needs };
}

async function goModule(project: Project, folder: string): ReturnType<Reader> {
  const manifest = await project.text(folder, 'go.mod');
  const isMember = (await Promise.all(enclosing(folder).map((top) => project.has(top, 'go.work')))).some(
    Boolean,
  );
  const required = [...manifest.matchAll(/^[ \t]*(?:require +)?(\S+) +v\d/gm)];
  const replaced = [...manifest.matchAll(/^[ \t]*(?:replace +)?(\S+)(?: +v\S+)? +=> +(\.\S*)/gm)];
  // Within a go.work a module may import another without requiring it.
  const others = isMember ? project.foldersWith('go.mod') : [];
  return {
    name: /^module +"?([^\s"]+)/m.exec(manifest)?.[1],
    needs: [
      ...required.map(([, name = '']) => ({ name, linked: isMember })),
      ...replaced.map(([, name = '', path]) => ({ name, folder: pathFrom(folder, path), linked: true })),
      ...others.map((other) => ({ name: '', folder: other, linked: true })),
    ],
  };
}

const pythonSchema = z
  .object({
    project: z
      .object({ name: text, dependencies: strings, 'optional-dependencies': tableOf(strings) })
      .partial(),
    'dependency-groups': tableOf(strings),
    tool: z
      .object({
        uv: z.object({ sources }).partial(),
        poetry: z.object({ name: text, dependencies: sources }).partial(),
      })
      .partial(),
  })
  .partial();

async function pythonPackage(project: Project, folder: string): ReturnType<Reader> {
  const manifest = (await project.toml(folder, 'pyproject.toml', pythonSchema)) ?? {};
  const { project: own, tool, 'dependency-groups': groups } = manifest;
  const normal = (name: string): string =>
    (/^[\w.-]*/.exec(name)?.[0] ?? '').replace(/[-_.]+/g, '-').toLowerCase();
  const extras = Object.values({ ...own?.['optional-dependencies'], ...groups }).flat();
  const located = Object.entries({ ...tool?.poetry?.dependencies, ...tool?.uv?.sources });
  const name = own?.name ?? tool?.poetry?.name;
  return {
    name: name && normal(name),
    needs: [
      ...[...(own?.dependencies ?? []), ...extras].map((line) => ({ name: normal(line), linked: false })),
      ...located.map(([key, { path, workspace = false }]) => ({
        name: normal(key),
        folder: pathFrom(folder, path),
        linked: workspace || path !== undefined,
      })),
    ],
  };
}

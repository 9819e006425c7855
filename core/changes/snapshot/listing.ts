/** The files that git would see, or, without git, those that the workspace's listing shows. */
import { existsSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Git } from '../../workspace/git-command';
import type { Host } from '../../workspace/ports';
import { listDisk, walkArguments } from '../../workspace/search';

/** An object that a repository's index names. */
export interface GitBlob {
  readonly git: Git;
  readonly oid: string;
}

export interface Listing {
  readonly tracked: ReadonlyMap<string, GitBlob>;
  readonly untracked: readonly string[];
}

interface Repository {
  readonly git: Git;
  readonly indexPath: string;
  index?: { stamp: string; tracked: Map<string, GitBlob>; submodules: string[] };
}

/** Such a folder asks to be left out of backups, as the caches of cargo, pytest, mypy and ruff do. */
const CACHE_TAG = '/CACHEDIR.TAG';
const LEFT_OUT = '--iglob=!';
const GITLINK = '160000';

/** Only reads: the index, the stash and the objects stay as they are. */
export class Lister {
  /** By the folder's path in the workspace, with its closing slash. */
  private readonly repositories = new Map<string, Repository>();

  constructor(private readonly host: Host) {}

  async list(): Promise<Listing> {
    const walk = await walkArguments(this.host.root);
    // Until a new project has a .gitignore, git would see all of node_modules.
    const excludes = walk.flatMap((each) =>
      each.startsWith(LEFT_OUT) ? [`--exclude=${each.slice(LEFT_OUT.length)}`] : [],
    );
    const seen = walk.includes('--no-require-git') ? undefined : await this.askGit('', excludes);
    const { tracked, untracked } = seen ?? { tracked: new Map(), untracked: await listDisk(this.host, walk) };
    const caches = untracked
      .filter((path) => path.endsWith(CACHE_TAG))
      .map((tag) => tag.slice(0, 1 - CACHE_TAG.length));
    return {
      tracked,
      untracked: untracked.filter((path) => !caches.some((cache) => path.startsWith(cache))),
    };
  }

  /** `undefined` where git is missing, or will not read the repository. */
  private async askGit(folder: string, excludes: readonly string[]): Promise<Listing | undefined> {
    try {
      const repository = await this.open(folder);
      const [others, { tracked, submodules }] = await Promise.all([
        repository.git.records(['ls-files', '-z', '--others', '--exclude-standard', ...excludes]),
        indexOf(repository, folder),
      ]);
      const paths = others.map((path) => folder + path);
      let listing = { tracked, untracked: paths.filter((path) => !path.endsWith('/')) };
      for (const inner of [...submodules, ...paths.filter((path) => path.endsWith('/'))]) {
        const nested =
          existsSync(join(this.host.root, inner, '.git')) && (await this.askGit(inner, excludes));
        if (!nested) continue;
        listing = {
          tracked: new Map([...listing.tracked, ...nested.tracked]),
          untracked: listing.untracked.concat(nested.untracked),
        };
      }
      return listing;
    } catch {
      this.repositories.delete(folder);
      return undefined;
    }
  }

  private async open(folder: string): Promise<Repository> {
    const known = this.repositories.get(folder);
    if (known) return known;
    const git = await Git.open(join(this.host.root, folder));
    const indexPath = resolve(git.folder, await git.line(['rev-parse', '--git-path', 'index']));
    const repository = { git, indexPath };
    this.repositories.set(folder, repository);
    return repository;
  }
}

/** Git replaces its index whole, so it is read again only when its stamp differs. */
async function indexOf(repository: Repository, folder: string): Promise<NonNullable<Repository['index']>> {
  const { git, indexPath, index } = repository;
  const stats = statSync(indexPath, { throwIfNoEntry: false });
  const stamp = [stats?.ino, stats?.size, stats?.ctimeMs].join(' ');
  if (index?.stamp === stamp) return index;
  const [tracked, submodules] = [new Map<string, GitBlob>(), new Set<string>()];
  // Each is `MODE OID STAGE\tPATH`.
  for (const record of await git.records(['ls-files', '-z', '--stage'])) {
    const tab = record.indexOf('\t');
    const path = folder + record.slice(tab + 1);
    if (record.startsWith(GITLINK)) submodules.add(`${path}/`);
    else tracked.set(path, { git, oid: record.slice(GITLINK.length + 1, tab - 2) });
  }
  return (repository.index = { stamp, tracked, submodules: [...submodules] });
}

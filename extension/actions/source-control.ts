/** Explain, fix and review for the git diff: from the palette, or for what was clicked in the Source Control view. */
import path from 'node:path';
import type * as vscode from 'vscode';
import * as z from 'zod';
import { type DiffScope, diffScopeSchema, ReinsError } from '../../core/internal';
import { pickOne } from '../commands/pickers';
import { type CommandTable, given, uriSchema } from '../commands/register';
import { pickScope } from '../commands/task';
import { folderOf, openFolders } from '../folders';
import { workspacePath } from '../paths';
import { assertGitRuns } from '../place';
import type { Sessions } from '../sessions/current';
import { askWhatIsWrong, type Launcher } from './launcher';

/** The built-in git extension's names for what is staged: a group's id, and an entry's group. */
const STAGED = { id: 'index', resourceGroupType: 1 };

const repositorySchema = z.object({ rootUri: uriSchema });
const resourceSchema = z.object({ resourceUri: uriSchema, resourceGroupType: z.unknown().optional() });
const groupSchema = z.object({ id: z.string(), resourceStates: z.array(resourceSchema) });

interface Changes {
  readonly folder: vscode.WorkspaceFolder;
  readonly scope: DiffScope;
  /** Only these, if there are any. */
  readonly files: readonly vscode.Uri[];
}

/** The files of those arguments that are entries of the Source Control view. */
function resourcesIn(args: readonly unknown[]): vscode.Uri[] {
  return args.flatMap((arg) => resourceSchema.safeParse(arg).data?.resourceUri ?? []);
}

/** A repository may lie inside a folder, or hold several. */
async function folderFor(uris: readonly vscode.Uri[]): Promise<vscode.WorkspaceFolder> {
  const inside = (uri: vscode.Uri): vscode.WorkspaceFolder[] =>
    openFolders().filter((folder) => folder.uri.fsPath.startsWith(uri.fsPath + path.sep));
  const folders = [...new Set(uris.flatMap((uri) => folderOf(uri) ?? inside(uri)))];
  const [only, ...others] = folders;
  if (!only)
    throw new ReinsError('outside_workspace', 'Those changes are in no open folder.', 'Open their folder.');
  const choices = folders.map((folder) => ({ label: folder.name, value: folder }));
  return others.length === 0 ? only : pickOne('The changes of which folder?', choices);
}

async function changesOf(args: readonly unknown[], working: vscode.WorkspaceFolder): Promise<Changes> {
  assertGitRuns(working);
  const [first] = args;
  const files = resourcesIn(args);
  if (files.length > 0) {
    const staged = resourceSchema.parse(first).resourceGroupType === STAGED.resourceGroupType;
    return { folder: await folderFor(files), scope: { kind: staged ? 'staged' : 'working' }, files };
  }
  const group = groupSchema.safeParse(first).data;
  if (group) {
    const members = resourcesIn(group.resourceStates);
    if (members.length === 0) throw new ReinsError('nothing_to_review', 'That group has no changes.', '');
    const kind = group.id === STAGED.id ? 'staged' : 'working';
    return { folder: await folderFor(members), scope: { kind }, files: members };
  }
  const repository = repositorySchema.safeParse(first).data;
  if (repository) return { folder: await folderFor([repository.rootUri]), scope: { kind: 'working' }, files };
  return { folder: working, scope: given(diffScopeSchema, first) ?? (await pickScope()), files };
}

function scopeIn(root: string, { scope, files }: Changes): DiffScope {
  if (files.length === 0) return scope;
  return { ...scope, paths: files.flatMap((file) => workspacePath(root, file) ?? []) };
}

export function sourceControlCommands(launcher: Launcher, sessions: Sessions): CommandTable {
  return {
    'reins.reviewDiff': async (...args: unknown[]) => {
      const changes = await changesOf(args, sessions.folder);
      return launcher.launch('review', changes.folder, (root) => ({
        text: 'Review these changes.',
        scope: scopeIn(root, changes),
      }));
    },
    'reins.fixDiff': async (...args: unknown[]) => {
      const changes = await changesOf(args, sessions.folder);
      const wrong = await askWhatIsWrong();
      return launcher.launch('build', changes.folder, (root) => ({
        text: wrong ? `Fix these changes: ${wrong}` : 'Fix the bug in these changes.',
        attachment: { kind: 'diff', scope: scopeIn(root, changes) },
      }));
    },
    'reins.explainDiff': async (...args: unknown[]) => {
      const changes = await changesOf(args, sessions.folder);
      return launcher.launch('ask', changes.folder, (root) => ({
        text: 'Explain what these changes do.',
        attachment: { kind: 'diff', scope: scopeIn(root, changes) },
      }));
    },
  };
}

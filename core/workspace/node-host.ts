import { realpath, stat } from 'node:fs/promises';
import { messageOf, ReinsError } from '../base/errors';
import { isAbsent } from './locate';
import { nodeChecks } from './node-checks';
import { nodeFiles } from './node-files';
import type { Host } from './ports';
import { findRipgrep } from './ripgrep';

/** The host of the terminal and the library: plain files, and checks as child processes. */
export async function createNodeHost(folder: string): Promise<Host> {
  const root = await realpath(folder).catch((error: unknown) => {
    throw noWorkspace(
      isAbsent(error)
        ? `The folder ${folder} does not exist.`
        : `${folder} cannot be opened: ${messageOf(error)}.`,
    );
  });
  if (!(await stat(root)).isDirectory()) throw noWorkspace(`${folder} is not a folder.`);
  return { root, ripgrep: findRipgrep(), files: nodeFiles(root), checks: nodeChecks(root) };
}

function noWorkspace(cause: string): ReinsError {
  return new ReinsError('no_workspace', cause, 'Name the folder of the project to work in.');
}

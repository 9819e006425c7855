/** The built-in tools. The order is that of the offer, which is part of the cached prefix. */
import { repositoryAround } from '../workspace/search';
import { amendTool } from './amend';
import { applyChanges, reviewChanges, rollBack } from './apply-changes';
import { applyPatch } from './edit/apply-patch';
import { createFile, deleteFile, moveFile } from './edit/files';
import { isTrusted, type ToolEnvironment } from './environment';
import { findFiles } from './read/find-files';
import { listDirectory } from './read/list-directory';
import { readFile } from './read/read-file';
import { readHistory } from './read/read-history';
import { searchText } from './read/search-text';
import { runVerification } from './run-check';
import { shell } from './shell';
import type { Tool } from './tool';

export const TOOLS: readonly Tool[] = [
  readFile,
  listDirectory,
  searchText,
  findFiles,
  runVerification,
  createFile,
  applyPatch,
  moveFile,
  deleteFile,
  shell,
  amendTool,
  applyChanges,
  reviewChanges,
  rollBack,
];

/** Those that follow the prefix, and only where they can work. */
export function repositoryTools(environment: ToolEnvironment): Tool[] {
  return isTrusted(environment) && repositoryAround(environment.host.root) !== undefined ? [readHistory] : [];
}

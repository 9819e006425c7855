import type { FileChange } from '../../core/changes/change-set';
import { bytesOf, contentOf } from '../../core/changes/content';
import type { ToolContext } from '../../core/tools/file-tool';
import type { TempWorkspace } from './temp-workspace';

type Bytes = string | Uint8Array | null;

export const base64 = (bytes: Bytes) => (bytes === null ? null : Buffer.from(bytes).toString('base64'));

/** As a change set names these bytes. */
export const stored = (bytes: Bytes) => contentOf(bytes === null ? null : Buffer.from(bytes));

export const textOf = (content: string | null | undefined) =>
  typeof content === 'string' ? bytesOf(content)?.toString() : content;

export function change(
  path: string,
  before: Bytes,
  after: Bytes,
  more: Partial<FileChange> = {},
): FileChange {
  return { path, before: stored(before), after: stored(after), ...more };
}

/** What a tool is given when the model has read `read`, and `staged` waits for review. */
export async function toolContext(
  t: Pick<TempWorkspace, 'open'>,
  read: string[] = [],
  staged: readonly FileChange[] = [],
): Promise<ToolContext> {
  const overlay = staged.map(({ path, after }) => [path, bytesOf(after)] as const);
  const workspace = t.open({ staged: new Map(overlay) });
  const files = await Promise.all(read.map((path) => workspace.read(path)));
  const seen = new Map(files.flatMap((file) => (file ? [[file.path, file.hash] as const] : [])));
  const shown = [...seen].map(([path, hash]) => ({ path, hash, startLine: 1, endLine: Infinity }));
  return {
    workspace,
    seen,
    shown,
    made: [staged],
    changed: staged,
    sentFor: () => [],
    budget: 1000,
    signal: new AbortController().signal,
  };
}

/** For `assert.rejects`. */
export const failsWith = (code: string) => (error: { failure?: { code: string } }) => {
  if (error.failure?.code !== code) throw error;
  return true;
};

/** What the `@` words of a sent message stand for in the editor. */
import { type Attachment, mentionsIn, openWorkspace, secretsOf } from '../../core/internal';
import { problemsAttachment, selectionAttachment } from '../attachments';
import type { WorkspaceFiles } from '../files';
import type { Sessions } from '../sessions/current';

const SOURCES = {
  selection: selectionAttachment,
  problems: async (sessions: Sessions) => problemsAttachment((await sessions.environment()).host.root),
  diff: (): Promise<Attachment> => Promise.resolve({ kind: 'diff', scope: { kind: 'working' } }),
};

/**
 * A secret or ignored file counts only if it was `picked` from the list: a pasted text that happens to name one
 * must not give it away. The others are `withheld`.
 */
export async function resolveMentions(
  text: string,
  picked: readonly string[],
  sessions: Sessions,
  files: WorkspaceFiles,
): Promise<{ attachments: Attachment[]; withheld: string[] }> {
  const names = Object.keys(SOURCES) as (keyof typeof SOURCES)[];
  const mentions = await mentionsIn(text, names, async () => [...picked, ...(await files.openFirst())]);
  const attachments: Attachment[] = [];
  const withheld: string[] = [];
  let readable: string[] | undefined;
  for (const mention of mentions) {
    if ('source' in mention) {
      attachments.push(await SOURCES[mention.source](sessions));
      continue;
    }
    const { path } = mention;
    const mayGo = picked.includes(path) || (readable ??= await readableFiles(sessions)).includes(path);
    if (mayGo) attachments.push({ kind: 'file', path });
    else withheld.push(path);
  }
  return { attachments, withheld };
}

async function readableFiles(sessions: Sessions): Promise<string[]> {
  const environment = await sessions.environment();
  const secrets = secretsOf(environment, (await sessions.restored())?.state);
  return openWorkspace(environment.host, { secrets }).files();
}

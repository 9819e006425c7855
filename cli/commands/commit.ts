/** `reins commit` and `/commit`. */
import type { CommitProposal, Session } from '../../core/internal';
import { EXIT, type ExitCode, type Flags } from '../arguments';
import { editText } from '../input/editor';
import { choose } from '../questions';
import { isAttended, withSession } from '../setup';
import { err, out, printJson } from '../terminal';

export function commit(flags: Flags, id: string, message?: string): Promise<ExitCode> {
  return withSession(flags, id, 'open', (session) => commitTask(session, flags, message));
}

export async function commitTask(session: Session, flags: Flags, given?: string): Promise<ExitCode> {
  const proposed = await session.proposeCommit();
  const proposal = { ...proposed, message: given?.trim() || proposed.message };
  const message = await approvedMessage(proposal, flags);
  const committed = message !== undefined;
  if (committed) await session.send({ type: 'commit', task: proposal.task, message });

  if (flags.json) printJson({ type: 'commit', committed, ...proposal });
  else if (committed) out.line(session.state.items.at(-1)?.content);
  else if (isAttended(flags)) out.line('Nothing was committed.');
  else out.line('Nothing was committed. Approve it at a terminal or, if it has no caution, with --yes.');
  return committed ? EXIT.done : EXIT.waits;
}

/** `undefined` unless the commit is approved. */
async function approvedMessage(proposal: CommitProposal, flags: Flags): Promise<string | undefined> {
  if (!flags.json) show(proposal);
  if (flags.yes && proposal.cautions.length === 0) return proposal.message;
  if (!isAttended(flags)) return undefined;
  const choice = await choose({ y: 'commit', e: 'edit the message', n: 'do not commit' });
  if (choice !== 'e') return choice === 'y' ? proposal.message : undefined;
  const message = (await editText('COMMIT_EDITMSG', `${proposal.message}\n`)).trim();
  // As in git, an empty message calls the commit off.
  return message === '' ? undefined : approvedMessage({ ...proposal, message }, flags);
}

function show({ message, paths, cautions }: CommitProposal): void {
  err.line();
  for (const line of message.split('\n')) err.line(`    ${line}`.trimEnd());
  err.line();
  err.line(`Files: ${paths.join(', ')}`, 'bold');
  for (const caution of cautions) err.line(caution, 'yellow');
}

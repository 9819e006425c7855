/** `undo` and `recover`. */
import {
  ConflictError,
  type Environment,
  failureOf,
  Ledger,
  maskerOf,
  type Recovery,
  type Session,
  SessionStore,
} from '../../core/internal';
import { EXIT, type ExitCode, type Flags } from '../arguments';
import { driveInTerminal } from '../drive';
import { recoverFirst } from '../session-start';
import { closing, forSession, withEnvironment } from '../setup';
import { showDiff } from '../show/diff';
import { out, printJson } from '../terminal';

export function undo(flags: Flags, id: string): Promise<ExitCode> {
  return withEnvironment(forSession(flags, id), async (environment) => {
    await recoverFirst(environment);
    return closing(await new SessionStore(environment).open(id), (session) => undoChanges(session, flags));
  });
}

export async function undoChanges(session: Session, { json }: Flags): Promise<ExitCode> {
  const report = (undone: readonly string[], conflicts: readonly string[], message: string): void =>
    json ? printJson({ undone, conflicts, message }) : out.line(message);

  const paths = session.undoablePaths();
  try {
    if (paths.length > 0) await session.send({ type: 'changes.undo' });
  } catch (error) {
    if (!(error instanceof ConflictError)) throw error;
    if (!json) await showDiff(error.conflicts, session.masker);
    report(
      [],
      error.conflicts.map(({ path }) => path),
      error.message,
    );
    return EXIT.waits;
  }
  report(paths, [], paths.length > 0 ? `Undone: ${paths.join(', ')}.` : 'There are no changes to undo.');
  return EXIT.done;
}

interface Settled {
  readonly id: string;
  readonly outcome: Recovery['outcome'];
  readonly message: string;
  readonly waits: boolean;
  readonly verified?: boolean | null;
}

export function recover(flags: Flags): Promise<ExitCode> {
  return withEnvironment(flags, async (environment) => {
    const ledger = new Ledger(environment.host, environment.stateDir);
    if (flags.keep !== undefined) await ledger.resolve(flags.keep, 'keep');
    if (flags.restore !== undefined) await ledger.resolve(flags.restore, 'restore');

    const recovered: Settled[] = [];
    for (const recovery of await ledger.recover())
      recovered.push(await followUp(recovery, environment, flags));
    if (flags.json) printJson({ recovered });
    else out.line(recovered.map(({ message }) => message).join('\n') || 'Nothing to recover.');
    return recovered.some(({ waits }) => waits) ? EXIT.waits : EXIT.done;
  });
}

async function followUp(recovery: Recovery, environment: Environment, flags: Flags): Promise<Settled> {
  const { id, outcome, message } = recovery;
  const settled = (more: string, waits: boolean): Settled => ({
    id,
    outcome,
    message: `${message} ${more}`.trim(),
    waits,
  });
  if (recovery.outcome === 'damaged') return settled(`"reins recover --keep ${id}" dismisses it.`, true);
  if (recovery.outcome === 'unknown') {
    if (!flags.json) await showDiff(recovery.conflicts, maskerOf(environment));
    return settled(`Choose "reins recover --keep ${id}" or "reins recover --restore ${id}".`, true);
  }
  if (recovery.outcome !== 'unverified') return settled('', false);

  try {
    return await closing(await new SessionStore(environment).open(recovery.session), async (session) => {
      // Checks run again; the model is not asked anything.
      await driveInTerminal(session, flags, 'settle');
      const { status, verified = null, reason } = session.result() ?? {};
      if (status === 'done')
        return { ...settled(verified ? 'Its checks pass.' : 'It is unchecked.', false), verified };
      return {
        ...settled(`${reason ?? 'Its task is not finished.'} Go on with "reins resume ${session.id}".`, true),
        verified,
      };
    });
  } catch (error) {
    return settled(`It could not be checked: ${failureOf(error).cause}`, true);
  }
}

/** `undo`, `redo` and `recover`. */
import {
  ConflictError,
  type Environment,
  failureOf,
  Ledger,
  maskerOf,
  type Recovery,
  type Session,
  SessionStore,
  undoOrRedo,
  type UndoReport,
  type UndoWay,
} from '../../core/internal';
import { EXIT, type ExitCode, type Flags } from '../arguments';
import { driveInTerminal } from '../drive';
import { noteAttendance, recoverFirst } from '../session-start';
import { closing, forSession, withEnvironment } from '../setup';
import { showDiff } from '../show/diff';
import { out, printJson } from '../terminal';

export function undo(flags: Flags, id: string): Promise<ExitCode> {
  return inSession(flags, id, 'undo');
}

export function redo(flags: Flags, id: string): Promise<ExitCode> {
  return inSession(flags, id, 'redo');
}

function inSession(flags: Flags, id: string, way: UndoWay): Promise<ExitCode> {
  return withEnvironment(forSession(flags, id), async (environment) => {
    await recoverFirst(environment);
    return closing(await new SessionStore(environment).open(id), (session) =>
      undoChanges(session, flags, way),
    );
  });
}

export async function undoChanges(session: Session, { json }: Flags, way: UndoWay): Promise<ExitCode> {
  const report = ({ task, paths, message }: UndoReport, conflicts: readonly string[] = []): void =>
    json ? printJson({ [`${way}ne`]: paths, task, conflicts, message }) : out.line(message);

  try {
    report(await undoOrRedo(session, way));
    return EXIT.done;
  } catch (error) {
    if (!(error instanceof ConflictError)) throw error;
    if (!json) await showDiff(error.conflicts, session.masker);
    report(
      { paths: [], message: error.message },
      error.conflicts.map(({ path }) => path),
    );
    return EXIT.waits;
  }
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
      await noteAttendance(session, flags);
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

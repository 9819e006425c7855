/** Commands about calls that are decided and have not run. */
import * as z from 'zod';
import { ReinsError } from '../../base/errors';
import { changeOf, revision } from '../../context/amend';
import { failedOutcome, finish, type Outcome } from '../../machine/calls';
import { callDraft, callShapes } from '../../machine/reply';
import { APPLY_CHANGES, type Call, openTask, type State } from '../../machine/state';
import { rejection } from '../../tools/apply-changes';
import { agentOf } from '../agent';
import { type Handlers, notNow } from '../commands';

export const CALL_HANDLERS: Handlers<'call.release' | 'call.edit' | 'call.drop' | 'approve' | 'revoke'> = {
  'call.release'({ call: id }, { recorder }) {
    const decided = (openTask(recorder.state)?.calls ?? []).filter(({ status }) => status === 'decided');
    const ids = decided.map((call) => call.id).filter((each) => id === undefined || each === id);
    if (ids.length === 0) throw notNow('No such call is waiting at Ready.');
    recorder.record({ type: 'calls.released', actor: 'user', ids });
  },

  'call.edit'({ call: id, arguments: given }, { recorder, environment }) {
    const call = waitingCall(recorder.state, id);
    const schema = callShapes(recorder.state, agentOf(environment, recorder.state)).find(
      ({ name }) => name === call.name,
    )?.parameters;
    const parsed = (schema?.def.catchall ? schema : schema?.strict())?.safeParse(given);
    if (call.status !== 'decided' || !parsed) throw notNow('Arguments can be edited only at Ready.');
    if (!parsed.success) {
      throw new ReinsError(
        'bad_arguments',
        `These are no arguments for ${call.name}.`,
        z.prettifyError(parsed.error),
      );
    }
    // The history shows the call that ran, or its result would make no sense.
    const { content } = callDraft({ ...call, arguments: parsed.data });
    const changes = recorder.state.items
      .filter(({ metadata }) => metadata.callId === id)
      .map((item) => changeOf(item, revision(item, content)));
    recorder.record({ type: 'call.edited', actor: 'user', id, arguments: parsed.data, changes });
  },

  'call.drop'({ call: id, reason }, { recorder }) {
    const { state } = recorder;
    const call = waitingCall(state, id);
    const words = reason?.trim() ? [reason.trim()] : [];
    const attempt = call.name === APPLY_CHANGES ? openTask(state)?.attempt : undefined;
    const outcome = attempt ? rejection(attempt, words) : declined(call, words);
    recorder.record(...finish(state, call, outcome, 'user'));
  },

  approve({ fingerprint, standing }, { recorder }) {
    const call = askingCall(recorder.state);
    if (call?.question?.fingerprint !== fingerprint) {
      throw notNow('That is no longer what waits for approval.', 'Look at it again.');
    }
    const { question } = call;
    const grant =
      standing && question.kind === 'check' ? { fingerprint, label: `Run ${question.command}` } : undefined;
    recorder.record({ type: 'call.approved', actor: 'user', id: call.id, fingerprint, grant });
  },

  revoke({ fingerprint }, { recorder }) {
    if (!recorder.state.grants.some((grant) => grant.fingerprint === fingerprint))
      throw notNow('There is no such approval.');
    recorder.record({ type: 'grant.revoked', actor: 'user', fingerprint });
  },
};

export function askingCall(state: State): Call | undefined {
  return openTask(state)?.calls.find(({ status }) => status === 'asking');
}

function waitingCall(state: State, id: string): Call {
  const call = openTask(state)?.calls.find((each) => each.id === id);
  if (call?.status !== 'decided' && call?.status !== 'asking')
    throw notNow('That call is no longer waiting.');
  return call;
}

function declined(call: Call, words: readonly string[]): Outcome {
  const outcome = failedOutcome(call, {
    cause: 'Not run: the user declined this call.',
    cure: words.join(' '),
  });
  if (call.question?.kind !== 'check') return outcome;
  const record = { name: call.question.name, outcome: 'declined' as const, failures: [] };
  return { ...outcome, steps: [{ kind: 'checked', record }] };
}

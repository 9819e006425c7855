/** Whether the user wants a change. No reading of the prompt can tell in every language, so the model is asked. */
import { choiceOf, type Step, type Turn } from '../machine/agent';
import { end, othersWrote } from '../machine/endings';
import { modeAllows } from '../machine/modes';
import { heldTools } from '../machine/prefix';
import type { State } from '../machine/state';
import { applyPatch } from '../tools/edit/apply-patch';
import { type Aid, hasEdited } from './aid';
import { hasExcerpts } from './tool-offer';

const CHANGE_WANTED = 'change wanted';
const QUESTION = 'Do I want you to edit the code? Answer yes or no.';

export const intent: Aid = {
  name: 'intent',
  // A model without tools is about to be ordered to write code, which a question must not get.
  beforeRequest: (turn) => (isWithoutEditTool(turn.state) && hasExcerpts(turn.state) ? ask(turn) : undefined),
  afterAnswer(turn) {
    const { answer, cutOff, looped, attempt } = turn.task;
    return answer.trim() === '' || cutOff || looped || attempt.failedEdits.length > 0 ? undefined : ask(turn);
  },
  verdict(turn) {
    if (!owesChange(turn) || choiceOf(turn, CHANGE_WANTED) === undefined) return undefined;
    const cause = othersWrote(turn.task)
      ? 'The model made no edit.'
      : 'No file was changed: the model made no edit.';
    return end('failed', 'no_change', cause, 'Ask again, naming the place.');
  },
};

function ask(turn: Turn): Step | undefined {
  const isOpen = owesChange(turn) && choiceOf(turn, CHANGE_WANTED) === undefined;
  return isOpen ? { kind: 'question', reason: CHANGE_WANTED, text: QUESTION } : undefined;
}

/** The mode says so, unless the model has said that no change was wanted. */
export function wantsChange(turn: Turn): boolean {
  return modeAllows(turn.state.settings.mode, 'edit') && choiceOf(turn, CHANGE_WANTED) !== 'no';
}

export function owesChange(turn: Turn): boolean {
  return wantsChange(turn) && !hasEdited(turn.task);
}

export function isWithoutEditTool(state: State): boolean {
  return heldTools(state).some(({ label }) => label === applyPatch.name);
}

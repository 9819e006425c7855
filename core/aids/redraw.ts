/**
 * BUILD for a model that has no edit tool: it writes code, the runtime places it, and a try that fails is forgotten
 * and drawn again. Shown its own failed try, such a model only copies it.
 */
import { type Item, runtimeNote } from '../context/item';
import { atMost, setAside, timesTaken, type Turn, wasJustTaken } from '../machine/agent';
import { promptOf, RUN_CHECK } from '../machine/state';
import { REPAIR } from '../machine/transitions';
import type { Aid } from './aid';
import { isRewriting, PLACE } from './placing';
import { renameIn } from './placing/rename';
import { lastSaid } from './reminder';
import { hasExcerpts } from './tool-offer';

export const REDRAW = 'redraw';

const MOST_DRAWS = 5;
/** A long function is drawn fewer times: on a laptop, this many tokens take a minute or two. */
const MOST_TOKENS_DRAWN = 800;
/** Greedy decoding gives one answer to each way of asking. Later draws are sampled. */
const SAMPLED_TEMPERATURE = 0.7;
/** Left to go on, the model explains its code for as long as it took to write it. Another block may follow. */
const EXPLANATIONS = ['Th', 'In ', 'I ', 'Explanation'].map((opening) => `\n\`\`\`\n\n${opening}`);

/** A guess, which only words the order. */
const ADDS_CODE = /\b(?:add|create|write|implement)\b.{0,40}\b(?:function|method|file|class)\b/i;

/** The syntax tree makes a rename. Asked for code, the model writes a new function. */
const STATE_RENAME = 'Say in one sentence what must be renamed. Write code only if I ask for more than that.';

export const redraw: Aid = {
  name: 'redraw',
  notes(turn, earlier) {
    const isOffered = earlier.some(({ metadata }) => metadata?.noteKind === 'tool_offer');
    const latest = lastSaid(turn);
    const isDue = latest && latest.kind !== 'tool_call' && !isOffered && hasExcerpts(turn.state);
    return isDue && isRewriting(turn) ? [runtimeNote('reminder', 'reminder', orderFor(turn))] : [];
  },
  // The seed keeps a request a function of the state.
  sampling(turn) {
    if (!isRewriting(turn)) return undefined;
    const seed = timesTaken(turn.task, REDRAW, REPAIR);
    const temperature = Math.max(turn.state.settings.model.temperature, SAMPLED_TEMPERATURE);
    return { stop: EXPLANATIONS, ...(seed >= 2 && { temperature, seed }) };
  },
  afterAnswer(turn) {
    const { task } = turn;
    if (!gaveNoEdit(turn) || task.usage.completionTokens >= MOST_TOKENS_DRAWN) return undefined;
    return atMost(MOST_DRAWS, task, {
      kind: 'send_back',
      reason: REDRAW,
      drafts: [],
      changes: setAside(triesOf(turn), REDRAW),
    });
  },
  beforeRepair: (turn) => (isRewriting(turn) ? setAside(triesOf(turn), REPAIR) : undefined),
};

/** Each way of asking succeeds where the other fails, so they take turns. */
function orderFor({ state, task }: Turn): string {
  const prompt = promptOf(state, task);
  const draws = timesTaken(task, REDRAW, REPAIR);
  if (draws === 0 && renameIn(prompt)) return STATE_RENAME;
  const code = ADDS_CODE.test(prompt) ? 'the new code' : 'the changed function';
  return draws % 2 === 0
    ? `Write ${code}.`
    : `First say in one sentence what must change in this code. Then write ${code} in a code block.`;
}

/** The answer was looked at, and gave no edit that changes anything and parses. */
function gaveNoEdit(turn: Turn): boolean {
  const { attempt, cutOff } = turn.task;
  const isOwed = attempt.staged.length === 0 && (attempt.repairAsked || !(attempt.wrote || attempt.rejected));
  return (wasJustTaken(turn.task, PLACE) || cutOff) && isOwed && isRewriting(turn);
}

/** The model's tries in this task and the runtime's words on them, but for the latest check, which says what to mend. */
function triesOf({ state, task }: Turn): Item[] {
  const own = state.items.slice(task.firstItem);
  const recent = own.slice(own.findLastIndex(({ source }) => source === 'user') + 1);
  const lastCheck = recent.findLast(({ source, metadata }) => source === RUN_CHECK && metadata.failed);
  return recent.filter(
    (item) =>
      item.state !== 'excluded' &&
      !item.pinned &&
      item.kind !== 'passage' &&
      !item.metadata.addition &&
      item !== lastCheck,
  );
}

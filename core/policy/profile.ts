/** What a task needs, read from its prompt and mode alone. Only English is read; the rest keeps every tool. */
import type { Mode } from '../machine/modes';

export interface Profile {
  /**
   * What an answer must rest on: nothing, something that was read, or a failing check.
   * `claims`: the prompt does not say, so the answer's own claims decide.
   */
  readonly evidence: 'none' | 'claims' | 'reading' | 'failure';
  /** Whether a task that changes no file has failed. */
  readonly wantsChange: boolean;
  /** It opens with an order to edit, so an answer that only shows code has not done it. */
  readonly ordersEdit?: boolean;
  /** The tools to offer a weak model. Absent: all that the mode has. */
  readonly tools?: readonly string[];
}

const LONGEST_READ = 2000;

const SMALL_TALK =
  /^(?:\W*\b(?:hi|hello|hey|there|reins|good (?:morning|afternoon|evening|job)|thanks?|thank you|a lot|so much|ok(?:ay)?|great|cool|nice|perfect|bye|how are you|who are you|what can you do)\b)+\W*$/i;
const QUESTION =
  /^\W*(?:(?:and|but|so|please|now)\W+)?(?:what|where|which|why|when|who|how(?! about)|is|are|does|do (?:i|we|you)|did|explain|describe|summari[sz]e|tell me)\b/i;
/** Questions that open otherwise. "Can you fix it?" is an order. */
const INQUIRY =
  /^\W*(?:(?:(?:can|could|would) you )?(?:please )?(?:explain|describe|summari[sz]e|(?:tell|show) me|walk me)\b|(?:wo|was|warum|welche\w?|wie|dónde|qué|cómo|cuál|où|pourquoi) .*\?$)|^(?:где|что|как|почему) .*\?$/i;
/** "List the users in the sidebar" and "Check if it exists first" may as well describe a feature. */
const LOOK_UP =
  /^\W*(?:(?:can|could|would) you )?(?:please )?(?:(?:find(?: out)?|list|look up) (?:where|what|which|how|why|who)\b|(?:check|see|verify) (?:whether|if) .*\?$)/i;
const ORDER =
  /^\W*(?:(?:can|could|would) you )?(?:please |now )?(?:fix|change|add|make(?! sure| an? )|update|rename|replace|implement|set|refactor|remove|delete)\b/i;
const IDEAS =
  /^\W*(?:(?:can|could|would) you )?(?:please )?(?:suggest|propose|recommend|brainstorm)\b|\bworth (?:writing|adding)\b|\b(?:should|could) (?:I|we) (?:add|write|name)\b/i;
const HOW_TO = /^\W*how (?:do|can|would|should) (?:I|you|one)\b/i;
const KNOWN_TOOL =
  /\b(?:in|with|does|do) (?:react|vue|angular|django|flask|webpack|vite|babel|eslint|npm|pip|git|docker|jest|pytest)\b(?![./-]\w)/i;
const THIS_REPOSITORY =
  /\b(?:(?:this|the|our|my) (?:repo(?:sitory)?|project|code ?base|workspace|readme|tests? suite)|(?:this|our|my) (?:code|app|package|library|module|file|function|class)|(?:which|what) (?:files?|folders?|director(?:y|ies)|modules?)|where (?:is|are|do we|does)|do we)\b|(?<![\w.])[\w-]+\/[\w./-]*\.[a-z]{1,5}\b|\b[a-z][\w-]*\.(?:[cm]?[jt]sx?|py|go|rs|java|md|ya?ml|toml)\b(?<!\bnode\.js)/i;
const GENERAL =
  /\bin general\b|\bwhat(?: is|'s) an? |\bwhat(?: is|'s) the difference between\b|\bin (?:plain )?(?:javascript|typescript|python|java|go|rust|c\+\+|c#|css|sql|bash|git|node(?:\.js)?)\W*$/i;
const FOLLOW_UP =
  /^\W*(?:and|also|but|so|now|then|what about|how about|why\W*$)|\b(?:it|its|that|those|them)\b/i;
const FAILING_CHECK =
  /\b(?:tests?|specs?|checks?|suite)\b[^.]{0,40}\b(?:fail\w*|red|broken|pass(?:es)?)\b|\b(?:failing|failed|broken|red)\b[^.]{0,20}\b(?:tests?|specs?|checks?)\b/i;
const EDIT = /\b(?:fix|change|add|make|update|rename|replace|implement|return|throw|should|set|refactor)\b/i;

/** A question may go on to an order: "Why does it hang? Fix it." */
const THEN_EDIT = new RegExp(
  String.raw`(?:[.?!,]|\b(?:and|then|not|please|you))\s+(?:${EDIT.source}|remove\b|delete\b)(?!\?)`,
  'i',
);

const READING = ['read_file', 'search_text'];
/** Tools that only a prompt with these words has a use for. */
const OCCASIONAL: readonly (readonly [RegExp, ...string[]])[] = [
  [/\b(?:files?|folders?|director(?:y|ies)|structure|layout)\b/i, 'list_directory', 'find_files'],
  [/\b(?:create|new|write|tests?|extract)\b|\.[a-z]{2,4}\b/i, 'create_file'],
  [/\b(?:move|rename)\b/i, 'move_file'],
  [/\b(?:delete|remove)\b/i, 'delete_file'],
];

/** `earlier`: the user's prompts before this one, the latest first. */
export function profileOf(whole: string, mode: Mode, earlier: readonly string[] = []): Profile {
  const prompt = whole.slice(0, LONGEST_READ).trim();
  if (SMALL_TALK.test(prompt)) return { evidence: 'none', wantsChange: false, tools: [] };

  const asks = [QUESTION, INQUIRY, LOOK_UP].some((form) => form.test(prompt));
  const evidence = evidenceFor(prompt, mode, earlier);
  const wantsChange = mode === 'build' && (!asks || THEN_EDIT.test(prompt));
  if (evidence === 'none' || evidence === 'claims') {
    if (!wantsChange || !EDIT.test(prompt)) return { evidence, wantsChange };
  }
  const tools = [
    ...READING,
    ...OCCASIONAL.flatMap(([words, ...names]) => (words.test(prompt) ? names : [])),
    ...(wantsChange ? ['apply_patch'] : []),
    ...(evidence === 'failure' ? ['run_verification'] : []),
  ];
  return { evidence, wantsChange, ordersEdit: wantsChange && ORDER.test(prompt), tools };
}

/** Whether a prompt asks about a well-known tool, whose files and names the workspace need not have. */
export function asksAboutTool(prompt: string): boolean {
  const opening = prompt.slice(0, LONGEST_READ);
  return KNOWN_TOOL.test(opening) && !/\b(?:this|our|my|we|here)\b/i.test(opening);
}

/** Whether a prompt asks for what is not there yet. */
export function asksForIdeas(prompt: string): boolean {
  return IDEAS.test(prompt.slice(0, LONGEST_READ));
}

/** Whether a prompt may be answered with a library that the workspace does not use. */
export function asksHowTo(prompt: string): boolean {
  return HOW_TO.test(prompt.slice(0, LONGEST_READ));
}

function evidenceFor(prompt: string, mode: Mode, earlier: readonly string[]): Profile['evidence'] {
  const isLocal = THIS_REPOSITORY.test(prompt);
  if (!isLocal && QUESTION.test(prompt) && GENERAL.test(prompt)) return 'none';
  if (mode === 'debug' || (mode === 'build' && FAILING_CHECK.test(prompt))) return 'failure';
  if (isLocal) return asksAboutTool(prompt) ? 'claims' : 'reading';
  const [previous, ...older] = earlier;
  if (previous === undefined || !FOLLOW_UP.test(prompt)) return 'claims';
  return profileOf(previous, 'ask', older.slice(0, 3)).evidence;
}

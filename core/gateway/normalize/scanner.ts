/** Finds the calls in a reply's text. */
import type { CallAttempt, Reader, Site, Vocabulary } from './attempt';
import { Cursor } from './cursor';
import {
  CALL_CLOSER,
  CALL_OPENER,
  INVENTED_RESULT,
  NOISE,
  THOUGHT_CLOSER,
  THOUGHT_END,
  THOUGHT_OPENER,
} from './markers';
import { readHeaded } from './readers/headed';
import { readJson } from './readers/json';
import { readPythonic } from './readers/pythonic';
import { readXml } from './readers/xml';

export type Piece =
  | { readonly kind: 'reasoning' | 'text'; readonly text: string }
  | { readonly kind: 'attempt'; readonly attempt: CallAttempt };

/** Prose, up to the next character or line that could start something else. */
const PROSE = /\s+|[^]+?(?=[\n<[{`◁]|assistantcommentary|$)/y;
const FENCE = /(`{3,}|~{3,})[ \t]*([\w+#-]*)/y;
const INLINE_CODE = /(`{1,2})(?!`)[^\n]{1,2000}?(?<!`)\1(?!`)/y;
const CALL_LANGUAGE = /^(?:|json\w*|xml|text|plaintext|(?:tool|function)[\w-]*)$/i;
const LINE_END = /[ \t.]*(?:[\r\n]|$)/y;
const LOOK_BEHIND = 40;
/** A sentence that introduces a sample, unless it also says that the model means to act. */
const SAMPLE = /\b(?:for (?:example|instance)|looks? like this|like so)\b.*:$/i;
const INTENT = /\b(?:I|we|let)\b/i;
const SENTENCE_LENGTH = 200;

/**
 * Splits a text into prose, thoughts and attempted calls in one pass from left to right, so that
 * whatever opens first (a string, a code sample, a thought) owns everything inside it.
 */
export class Scanner {
  private readonly cursor: Cursor;
  private pieces: Piece[] = [];
  private prose = '';
  private leading = true;
  private called = false;
  private thought = false;

  /** With `streaming`, the scan stops at anything that more text could still turn into a call. */
  constructor(
    text: string,
    private readonly tools: Vocabulary,
    private readonly streaming = false,
  ) {
    this.cursor = new Cursor(text);
  }

  scan(): Piece[] {
    const { cursor } = this;
    while (!cursor.done) {
      const start = cursor.at;
      if (cursor.exhausted) cursor.finish();
      else if (cursor.peek(/\s/y)) cursor.skipSpace();
      else if (this.takeThought() || this.takeInventedResult() || this.takeCalls() || this.takeToken())
        continue;
      else if (cursor.at === start && !this.skipCode()) cursor.take(PROSE);
      const text = cursor.text.slice(start, cursor.at);
      this.leading &&= text.trim() === '';
      this.prose += text;
    }
    this.flush();
    return this.pieces;
  }

  private takeThought(): boolean {
    const { cursor } = this;
    const start = cursor.at;
    const opener = cursor.peek(THOUGHT_OPENER);
    const marker = opener ?? cursor.peek(THOUGHT_CLOSER);
    if (!marker || this.isMentioned(marker)) return false;
    cursor.at += marker[0].length;
    if (opener) {
      const end = opener[1] ? new RegExp(`</${opener[1]}>(?!\`[^\`])`, 'gi') : THOUGHT_END;
      this.add({ kind: 'reasoning', text: cursor.takeUntil(end) });
    } else if (!this.thought) {
      // The template opened the thought, so everything so far was part of it.
      this.pieces = [{ kind: 'reasoning', text: cursor.text.slice(0, start) }];
      this.prose = '';
      this.leading = true;
      this.called = false;
    }
    this.thought = true;
    return true;
  }

  /** All that follows a made-up result rests on it, so it goes too. */
  private takeInventedResult(): boolean {
    if (!this.called || !this.cursor.peek(INVENTED_RESULT)) return false;
    const stillThinking = !this.thought && this.cursor.take(/(?=<\/think>)/g);
    if (!stillThinking) this.cursor.finish();
    return true;
  }

  /** Takes a run of calls. Failing that, it moves past data that only looked like one. */
  private takeCalls(): boolean {
    const { cursor } = this;
    const start = cursor.at;
    const before = this.lineSoFar();
    const language = cursor.peek(FENCE)?.[2];
    const opener = cursor.peek(CALL_OPENER);
    const isData = cursor.peek(/[{[]/y) !== undefined && !opener;
    const run = readRun(cursor, { tools: this.tools, announced: false, leading: this.leading });

    if (run.attempts.length > 0 && this.isIntended(run, start, before, language)) {
      for (const attempt of run.attempts) this.add({ kind: 'attempt', attempt });
      this.called = true;
      return true;
    }
    if (this.streaming && cursor.done && cursor.at > start) return true;
    if (opener && before.trim() === '' && !cursor.text.startsWith(' ', start + opener[0].length)) {
      return this.takeUnreadable(start);
    }
    const quoted = run.attempts.length > 0 && language === undefined;
    const wholeData = isData && /[}\]]/.test(cursor.text.charAt(cursor.at - 1));
    if (!quoted && !wholeData) cursor.rewind(start);
    return false;
  }

  private takeUnreadable(start: number): boolean {
    const { cursor } = this;
    cursor.rewind(start);
    cursor.take(CALL_OPENER);
    const body = cursor.takeUntil(/<\/tool_call>|(?=<\/think>)/g);
    const name = /^\s*(\w+_\w+)/.exec(body.slice(0, 200))?.[1] ?? '';
    // Some templates leave a bare opener after the last call, and SmolLM2 writes [] for no call.
    const empty = body.trim() === '[]' || (this.called && body.trim() === '');
    if (!empty) this.add({ kind: 'attempt', attempt: { name, ending: 'broken' } });
    return true;
  }

  /** Tells a call that is made from one that is quoted, assigned or shown as a sample. */
  private isIntended(run: Run, start: number, before: string, language: string | undefined): boolean {
    const { text, at, done } = this.cursor;
    if (run.mixed || (language !== undefined && this.introducesSample(start))) return false;
    if (language !== undefined) return CALL_LANGUAGE.test(language) || (this.leading && done);
    if (/^\s*> ?$|(?:[=("']|return) ?$/.test(before)) return false;
    if (
      run.announced ||
      /(?:^|[.:!?>。：]|^\s*[-*])\s*$/.test(before) ||
      text.startsWith('<function=', start)
    ) {
      return true;
    }
    return (
      done || /\n\s*$/.test(text.slice(Math.max(start, at - LOOK_BEHIND), at)) || !!this.cursor.peek(LINE_END)
    );
  }

  private introducesSample(start: number): boolean {
    const before = this.cursor.text.slice(Math.max(0, start - SENTENCE_LENGTH), start);
    const sentence =
      before
        .trim()
        .split(/[.!?]\s|\n/)
        .at(-1) ?? '';
    return SAMPLE.test(sentence) && !INTENT.test(sentence);
  }

  private takeToken(): boolean {
    const token = this.cursor.peek(CALL_CLOSER) ?? this.cursor.peek(NOISE);
    if (!token || this.isMentioned(token)) return false;
    this.cursor.at += token[0].length;
    return true;
  }

  private skipCode(): boolean {
    const { cursor } = this;
    const fence = /^[\s>*\d.-]*$/.test(this.lineSoFar()) ? cursor.take(FENCE)?.[1] : undefined;
    if (fence === undefined) return (cursor.take(INLINE_CODE) ?? cursor.take(/`+/y)) !== undefined;
    const closer = new RegExp(String.raw`${fence.slice(0, 20)}(?=[ \t]{0,40}\r?$)`, 'gm');
    // A thought may end in the middle of a sample.
    if (!cursor.take(closer)) cursor.takeUntil(/(?=^<\/think>)/gm);
    return true;
  }

  /** Whether a marker is a word in a sentence, as in "the <think> tag". */
  private isMentioned(marker: RegExpExecArray): boolean {
    const end = marker.index + marker[0].length;
    const after = this.cursor.text.slice(end, end + 2);
    return /[\w,] ["'(]?$|\.\.\.$/.test(this.lineSoFar()) && /^(?: [a-z]|[.,;:"')])/.test(after);
  }

  private lineSoFar(): string {
    const { text, at } = this.cursor;
    const before = text.slice(Math.max(0, at - LOOK_BEHIND), at);
    return before.slice(before.lastIndexOf('\n') + 1);
  }

  private add(piece: Piece): void {
    this.flush();
    this.pieces.push(piece);
  }

  private flush(): void {
    if (this.prose) this.pieces.push({ kind: 'text', text: this.prose });
    this.prose = '';
  }
}

const READERS: readonly Reader[] = [readJson, readXml, readHeaded, readPythonic];
const MAX_WRAPPERS = 8;
const WRAPPING_FENCE = /(?:`{3,20}|~{3,20})(?![`~])([a-z_][\w-]{0,20})?/iy;
const ANY_TAG = /<\/?[\w:-]{1,40}>/y;
const HALF_CLOSER = /<\/[\w:-]{0,40}$/y;
const DIVIDERS = /[\s;,}\])]*(?:>(?=<|$))?/y;

/** Calls that follow one another, with the fences, tags and tokens around them. */
export interface Run {
  readonly attempts: readonly CallAttempt[];
  readonly announced: boolean;
  /** It opened a code fence and found something other than calls in it. */
  readonly mixed: boolean;
}

/** Reads a run. If it holds no attempts, the cursor is left wherever reading gave up. */
function readRun(cursor: Cursor, site: Site): Run {
  const attempts: CallAttempt[] = [];
  const state: Wrapping = { announced: false, fenced: false };
  let kept = { ...state, at: cursor.at };
  let announced = false;
  for (let wrappers = 0; wrappers < MAX_WRAPPERS && !cursor.exhausted;) {
    const found = readCalls(cursor, { ...site, announced: state.announced });
    if (found?.length === 0) break;
    const wrapper = found ? undefined : takeWrapper(cursor, state, attempts.length > 0);
    if (!found && !wrapper) break;
    for (const attempt of found ?? []) attempts.push(attempt);
    wrappers = found ? 0 : wrappers + 1;
    announced ||= state.announced;
    cursor.take(attempts.length > 0 ? DIVIDERS : /\s*/y);
    if (wrapper !== 'opener') kept = { ...state, at: cursor.at };
    // The next fence is for the scanner to judge: it may hold a sample.
    if (wrapper === 'closer' && attempts.length > 0 && !state.fenced && cursor.peek(WRAPPING_FENCE)) break;
  }
  if (attempts.length > 0) cursor.rewind(kept.at);
  return { attempts, announced, mixed: kept.fenced && !announced && !cursor.done };
}

interface Wrapping {
  announced: boolean;
  fenced: boolean;
}

function readCalls(cursor: Cursor, site: Site): CallAttempt[] | undefined {
  for (const read of READERS) {
    const attempts = read(cursor, site);
    if (attempts) return attempts;
  }
  return undefined;
}

function takeWrapper(cursor: Cursor, state: Wrapping, afterCall: boolean): 'opener' | 'closer' | undefined {
  if ([THOUGHT_OPENER, THOUGHT_CLOSER, INVENTED_RESULT].some((marker) => cursor.peek(marker)))
    return undefined;
  if (cursor.take(CALL_OPENER)) {
    state.announced = true;
    return 'opener';
  }
  if (cursor.take(CALL_CLOSER)) {
    state.announced = false;
    return 'closer';
  }
  const fence = cursor.peek(WRAPPING_FENCE);
  if (fence && (state.fenced || !afterCall || state.announced)) {
    cursor.take(WRAPPING_FENCE);
    state.fenced = !state.fenced;
    if (/^(?:tool|function)_?(?:code|calls?|use)?$/.test(fence[1] ?? '')) state.announced = true;
    else if (!state.fenced) state.announced = false;
    return state.fenced ? 'opener' : 'closer';
  }
  if (state.fenced && cursor.take(/(?:\/\/|#).*/y)) return 'opener';
  if (afterCall && (cursor.take(NOISE) ?? cursor.take(HALF_CLOSER))) return 'closer';
  const tag = cursor.take(ANY_TAG);
  return tag && (tag[0].startsWith('</') ? 'closer' : 'opener');
}

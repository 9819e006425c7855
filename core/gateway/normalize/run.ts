import type { Attempt, Reader, Site } from './attempt';
import type { Cursor } from './cursor';
import { CALL_CLOSER, CALL_OPENER, INVENTED_RESULT, NOISE, THOUGHT_CLOSER, THOUGHT_OPENER } from './markers';
import { readHeaded } from './readers/headed';
import { readJson } from './readers/json';
import { readPythonic } from './readers/pythonic';
import { readXml } from './readers/xml';

const READERS: readonly Reader[] = [readJson, readXml, readHeaded, readPythonic];
const MAX_WRAPPERS = 8;
const FENCE = /(?:`{3,20}|~{3,20})(?![`~])([a-z_][\w-]{0,20})?/iy;
const ANY_TAG = /<\/?[\w:-]{1,40}>/y;
const HALF_CLOSER = /<\/[\w:-]{0,40}$/y;
const DIVIDERS = /[\s;,}\])]*(?:>(?=<|$))?/y;

/** Calls that follow one another, with the fences, tags and tokens around them. */
export interface Run {
  readonly attempts: readonly Attempt[];
  readonly announced: boolean;
  /** It opened a code fence and found something other than calls in it. */
  readonly mixed: boolean;
}

/** Reads a run. If it holds no attempts, the cursor is left wherever reading gave up. */
export function readRun(cursor: Cursor, site: Site): Run {
  const attempts: Attempt[] = [];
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
    if (wrapper === 'closer' && attempts.length > 0 && !state.fenced && cursor.peek(FENCE)) break;
  }
  if (attempts.length > 0) cursor.rewind(kept.at);
  return { attempts, announced, mixed: kept.fenced && !announced && !cursor.done };
}

interface Wrapping {
  announced: boolean;
  fenced: boolean;
}

function readCalls(cursor: Cursor, site: Site): Attempt[] | undefined {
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
  const fence = cursor.peek(FENCE);
  if (fence && (state.fenced || !afterCall || state.announced)) {
    cursor.take(FENCE);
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

import { type Attempt, isRecord } from './attempt';
import { Cursor } from './cursor';
import { parseLiteral } from './literal';
import { CALL_CLOSER, NOISE } from './markers';
import { readArguments } from './readers/json';
import { Scanner } from './scanner';
import type { Vocabulary } from './toolbox';

/** Reads a call that the server parsed. Servers also join several into one, and leave syntax in the name. */
export function readNative(name: string, written: string, tools: Vocabulary): Attempt[] {
  const text = written.trim().replace(/^```\w*\s*/, '');
  if (/[({]|<arg_key>/.test(name) && /^(?:\{\})?$/.test(text)) {
    const pieces = new Scanner(`<tool_call>${name}</tool_call>`, tools).scan();
    return pieces.flatMap((piece) => (piece.kind === 'attempt' ? [piece.attempt] : []));
  }
  if (text === '') return [{ name, ending: 'closed' }];
  const envelope = tools.knows(name) ? undefined : parseLiteral(text);
  if (
    /^(?:tool_?call|function|tool|)$/.test(name) &&
    isRecord(envelope) &&
    typeof envelope.name === 'string'
  ) {
    return [{ name: envelope.name, named: envelope.arguments ?? envelope.parameters, ending: 'closed' }];
  }

  const cursor = new Cursor(text.replace(/^\{\}\s*(?=\{)/, ''));
  const attempts: Attempt[] = [];
  do {
    attempts.push(readArguments(cursor, name));
    while (cursor.take(/[\s,;}\]`]+/y) ?? cursor.take(CALL_CLOSER) ?? cursor.take(NOISE));
  } while (cursor.peek(/\{/y));
  // Text left over may be the rest of a string that a stray quote ended early.
  if (cursor.done) return attempts;
  return attempts.map((attempt) => (attempt.ending === 'closed' ? { ...attempt, ending: 'open' } : attempt));
}

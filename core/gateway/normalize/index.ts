import type { Block, CallShape } from '../blocks';
import type { RawPart, RawReply } from '../wire';
import type { Attempt } from './attempt';
import { judge, type Judged, type LostCall, lostWith } from './judge';
import { readNative } from './native';
import { type Piece, Scanner } from './scanner';
import { Toolbox, type Vocabulary } from './toolbox';

const MAX_CALLS = 64;
const CUT_SHORT = ['length', 'loop'];

/** The end of a stream that may grow into a marker, a fence or a call. */
const UNFINISHED = /(?:<\|channel\|>[^{\n]*|<[^\s<>]*(?: name[^<>\n]*)?|\[[\w/]*|\{+\s*|`+\w*|^[a-z]+_\w*)$/;
const UNFINISHED_LENGTH = 120;

/** The preview has no tool list, so it takes any name in snake case for a tool's. */
const ANY_TOOL: Vocabulary = {
  knows: (name) =>
    /^[\w.]+$/.test(name) && /[a-z]_[a-z]/.test(name) && !/^(?:tool|function)_|_function_/.test(name),
  resembles: () => true,
  accepts: (_name, key) => key !== 'version' && key !== 'description',
};

/** Turns a reply, in whatever syntax the model chose, into reasoning, text, valid calls and refused attempts. */
export function normalize(
  reply: RawReply,
  tools: readonly CallShape[],
  offered: readonly string[] = [],
): Judged[] {
  const toolbox = new Toolbox(tools);
  const blocks: Block[] = [];
  const native = new Set<Block>();
  const attempts = new Map<Block, Attempt>();
  for (const part of reply.parts) {
    for (const piece of piecesOf(part, toolbox, offered)) {
      if (piece.kind !== 'attempt') blocks.push(...tidy(piece));
      else {
        const block = judge(piece.attempt, toolbox, CUT_SHORT.includes(reply.finishReason));
        blocks.push(block);
        attempts.set(block, piece.attempt);
        if (part.channel === 'call') native.add(block);
      }
    }
  }
  const lostOf = (block: Block): LostCall[] => {
    const attempt = attempts.get(block);
    return attempt ? lostWith(attempt, toolbox) : [];
  };
  const [kept, excess] = splitAtLimit(withoutEchoes(blocks, native));
  const judged = kept.map((block) => (block.kind === 'invalid' ? withLost(block, lostOf(block)) : block));
  if (excess.length === 0) return judged;
  const reason = `A reply may hold ${MAX_CALLS} calls. The rest did not run: send them in the next turn.`;
  return [...judged, withLost({ kind: 'invalid', reason }, excess.flatMap(lostOf))];
}

/** The reply so far, for display: reasoning is split out, and what is or may become a call is held back. */
export function previewBlocks(parts: readonly RawPart[]): { kind: 'reasoning' | 'text'; text: string }[] {
  return parts.flatMap((part, index) => {
    if (part.channel === 'call') return [];
    if (part.channel === 'reasoning') return tidy({ kind: 'reasoning', text: part.text });
    const streaming = index === parts.length - 1;
    const pieces = new Scanner(streaming ? settled(part.text) : part.text, ANY_TOOL, streaming).scan();
    return pieces.flatMap((piece) => (piece.kind === 'attempt' ? [] : tidy(piece)));
  });
}

function settled(text: string): string {
  const held = UNFINISHED.exec(text.slice(-UNFINISHED_LENGTH))?.[0] ?? '';
  return text.slice(0, text.length - held.length);
}

function piecesOf(part: RawPart, tools: Toolbox, offered: readonly string[]): Piece[] {
  if (part.channel === 'call') {
    return readNative(part.name, part.arguments, tools).map((attempt) => ({ kind: 'attempt', attempt }));
  }
  if (part.channel === 'reasoning') return [{ kind: 'reasoning', text: part.text }];
  const pieces = new Scanner(part.text, tools).scan();
  // A weak model writes many of its calls as its answer. Those that the schema would have stopped stay words.
  const staysWords = part.isAnswer && pieces.some((piece) => isForbidden(piece, tools, offered));
  return staysWords ? [{ kind: 'text', text: part.text }] : pieces;
}

function isForbidden(piece: Piece, tools: Toolbox, offered: readonly string[]): boolean {
  if (piece.kind !== 'attempt') return false;
  const block = judge(piece.attempt, tools, false);
  return block.kind !== 'call' || !offered.includes(block.name);
}

function tidy<Prose extends { text: string }>(piece: Prose): Prose[] {
  const text = piece.text.trim();
  return text ? [{ ...piece, text }] : [];
}

/** Some servers parse a call and also leave it in the text. */
function withoutEchoes(blocks: readonly Block[], native: ReadonlySet<Block>): Block[] {
  const parsed = new Set(Array.from(native, (block) => JSON.stringify(block)));
  const called = [...native].some((block) => block.kind === 'call');
  return blocks.filter((block) => {
    if (native.has(block)) return true;
    const leftoverTag = called && block.kind === 'invalid' && block.name === undefined;
    return !leftoverTag && !parsed.has(JSON.stringify(block));
  });
}

function splitAtLimit(blocks: readonly Block[]): [kept: Block[], excess: Block[]] {
  const excess = new Set<Block>(blocks.filter((block) => !('text' in block)).slice(MAX_CALLS));
  return [blocks.filter((block) => !excess.has(block)), [...excess]];
}

function withLost(block: Block, lost: readonly LostCall[]): Judged {
  return lost.length > 0 ? { ...block, lost } : block;
}

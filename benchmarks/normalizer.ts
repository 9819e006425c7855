/**
 * Whether reading calls takes linear time: each worst case that we know, and seeded mixtures of them,
 * at 20,000 characters and at ten times that. A ratio near 10 is linear; near 100 it is quadratic.
 */
import * as z from 'zod';
import { normalize, previewBlocks } from '../core/gateway/normalize';
import { FRAGMENTS } from '../test/support/mock-fragments';

const SIZE = 20_000;
const MIXTURES = 60;
const TOOLS = [{ name: 'read_file', parameters: z.object({ path: z.string() }), mutates: false }];

function milliseconds(unit: string, size: number): number {
  const text = unit.repeat(size / unit.length);
  const parts = [
    { channel: 'text', text },
    { channel: 'text', text: `<tool_call>${text}` },
    { channel: 'call', name: 'read_file', arguments: text },
  ] as const;
  const before = process.cpuUsage();
  normalize({ parts, finishReason: 'stop' }, TOOLS);
  previewBlocks(parts.slice(0, 1));
  return process.cpuUsage(before).user / 1000;
}

let seed = 1;
function pick(): string {
  seed = (seed * 48_271) % 2_147_483_647;
  return FRAGMENTS[seed % FRAGMENTS.length] ?? '';
}

const units = [...FRAGMENTS, ...Array.from({ length: MIXTURES }, () => pick() + pick() + pick())];
const rows = units.map((unit) => {
  const [small, large] = [milliseconds(unit, SIZE), milliseconds(unit, 10 * SIZE)];
  return {
    unit: unit.slice(0, 50),
    small: Math.round(small),
    large: Math.round(large),
    ratio: Math.round(large / Math.max(small, 1)),
  };
});
console.table(rows.sort((one, other) => other.large - one.large).slice(0, 8));

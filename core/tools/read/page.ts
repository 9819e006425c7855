import { ReinsError } from '../../base/errors';
import { estimateTokens, fits, mostThatFit, shortenToFit } from '../../context/tokens';

/** The call that goes on where a result was cut. */
export interface NextCall {
  readonly tool: string;
  readonly args: Readonly<Record<string, string | number | undefined>>;
  /** What differs from the call just made, for when the whole call would crowd out the result. */
  readonly change: string;
}

export interface Listing {
  /** How many entries there are to show. */
  readonly count: number;
  /** The first `count` of them. */
  readonly body: (count: number) => string;
  /** The last line, about what is missing when `count` are shown; empty if nothing is. */
  readonly notice: (count: number) => string;
}

/** As many entries as the budget has room for. The first is always among them, if need be shortened. */
export function page({ count, body, notice }: Listing, budget: number): { content: string; shown: number } {
  const render = (shown: number): string => joinLines(body(shown), notice(shown));
  const shown = mostThatFit(count, budget, render);
  if (shown > 0) return { content: render(shown), shown };
  const room = budget - estimateTokens(`\n${notice(1)}`);
  return { content: shortenToFit(joinLines(shortenToFit(body(1), room), notice(1)), budget), shown: 1 };
}

export function cutNotice(what: string, { tool, args, change }: NextCall, budget: number): string {
  const exact = `[${what}. For the rest: ${tool} ${JSON.stringify(args)}]`;
  return fits(exact, budget * 0.75) ? exact : `[${what}. Call again with ${change}]`;
}

export function joinLines(...parts: readonly string[]): string {
  return parts.filter((part) => part !== '').join('\n');
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}

/**
 * A list goes on through a suffix on its glob or path, `src (from 41)`. A parameter for it would be
 * paid for in every request; the suffix costs nothing until a cut list spells it out.
 */
export function withOffset(text: string, skip: number): string {
  return `${text} (from ${skip + 1})`.trimStart();
}

export function splitOffset(written: string): { text: string; skip: number } {
  const suffix = /(?:^| )\(from ([1-9]\d{0,8})\)$/.exec(written);
  return { text: written.slice(0, suffix?.index), skip: Number(suffix?.[1] ?? 1) - 1 };
}

export function skipping<Entry>(entries: readonly Entry[], skip: number): readonly Entry[] {
  if (skip < entries.length) return entries.slice(skip);
  throw new ReinsError(
    'bad_range',
    `The list ends at ${entries.length}.`,
    `Leave out "${withOffset('', skip)}" to see it from the start.`,
  );
}

/** One page of paths, for a tool whose only argument is `key`. */
export function pageOfPaths(
  paths: readonly string[],
  call: { tool: string; key: string; text: string; skip: number },
  budget: number,
): string {
  const rest = skipping(paths, call.skip);
  const notice = (count: number): string => {
    if (count === rest.length) return '';
    const value = withOffset(call.text, call.skip + count);
    const change = `"${withOffset('', call.skip + count)}" after the ${call.key}`;
    return cutNotice(
      `${rest.length - count} more cut`,
      { tool: call.tool, args: { [call.key]: value }, change },
      budget,
    );
  };
  return page({ count: rest.length, body: (count) => rest.slice(0, count).join('\n'), notice }, budget)
    .content;
}

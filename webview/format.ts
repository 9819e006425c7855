import type { Actor, Location, McpServerView } from '../core/internal';

const NUMBER = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });

export const ACTORS: Record<Actor, string> = { user: 'you', model: 'the model', runtime: 'Reins' };

export function count(value: number): string {
  return NUMBER.format(value);
}

export function plural(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
}

export function duration(seconds: number): string {
  if (seconds < 1) return 'under 1 s';
  const whole = Math.round(seconds);
  return whole < 60 ? `${whole} s` : `${Math.floor(whole / 60)} min ${whole % 60} s`;
}

export function fileSize(bytes: number): string {
  return bytes < 1e9 ? `${count(bytes / 1e6)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
}

export function percent(part: number, whole: number): string {
  return `${whole > 0 ? Math.min(100, (100 * part) / whole) : 0}%`;
}

export function place({ path, startLine, endLine }: Location): string {
  return endLine > startLine ? `${path}:${startLine}-${endLine}` : `${path}:${startLine}`;
}

/** Controls, and what is unseen or reorders text. The joiners are left, since emoji and some scripts need them. */
const HIDDEN = /(?![\t\n\u200c\u200d])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/** Spells out the characters that could make a text read as another, or steer a terminal that it is pasted into. */
export function revealed(text: string): string {
  return text.replace(HIDDEN, (character) => {
    const hex = (character.codePointAt(0) ?? 0).toString(16).padStart(4, '0');
    return hex.length > 4 ? `\\u{${hex}}` : `\\u${hex}`;
  });
}

/** For a file or an output, whose line ends hide nothing. */
export function legible(text: string): string {
  return revealed(text.replaceAll('\r\n', '\n'));
}

export function rate(tokensASecond: number): string {
  return `${tokensASecond < 10 ? tokensASecond.toFixed(1) : count(tokensASecond)} tokens/s`;
}

/** What is wrong with the servers that are allowed to run. */
export function faultsOf(servers: readonly McpServerView[]): string[] {
  return servers.flatMap(({ name, state, reason }) => {
    if (state === 'failed') return `The MCP server ${name} is not in use: ${reason}.`;
    return state === 'running' && reason ? `The MCP server ${name} is in use, but ${reason}.` : [];
  });
}

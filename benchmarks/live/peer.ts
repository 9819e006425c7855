/** Runs another agent's command line. All that is known of its conduct is read from the wire. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { parseJson } from '../../core/base/json';
import { argumentsSchema, killTree, type Mode, resolveModel } from '../../core/internal';
import type { Agent, Conduct, Setting } from './agent';
import type { ModelCall } from './calls';
import { type Exchange, replyOf, textOf } from './exchange';

interface Command {
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
}

export interface Peer {
  /** The path of its program, which is installed into the development cache on first use. */
  install(): Promise<string>;
  /** May write configuration into the setting's `home`. */
  command(setting: Setting, server: { window: number; apiKey: string }): Command;
}

/** The watch starts at the first request, so start-up needs a limit of its own. */
const START_LIMIT_MS = 300_000;
const LONGEST_SECTION = 1200;

export function peer(definition: Peer): Agent {
  return {
    callsNatively: true,
    takes: ({ kind }) => kind === 'question' || kind === 'build',
    async run(setting) {
      const { proxy, model, task } = setting;
      const program = await definition.install();
      const apiKey = process.env.REINS_API_KEY ?? 'none';
      const { window } = await resolveModel({ baseUrl: proxy.baseUrl, apiKey }, { model });
      const { code, output } = await execute(
        program,
        definition.command(setting, { window, apiKey }),
        setting,
      );
      if (proxy.exchanges.length === 0) throw new Error(`${program} sent no request:\n${output}`);
      return { status: code === 0 ? 'done' : 'failed', ...conductIn(proxy.exchanges, task.mode, output) };
    },
  };
}

/** The PATH on which a program finds those installed beside it. */
export function searchPath(program: string): string {
  return [path.dirname(program), process.env.PATH].join(path.delimiter);
}

async function execute(
  program: string,
  { args, env }: Command,
  { folder, home, proxy, watch }: Setting,
): Promise<{ code: number | null; output: string }> {
  const child = spawn(program, args, {
    cwd: folder,
    env: { PATH: searchPath(program), HOME: home, LANG: 'C.UTF-8', ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true,
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (chunk: Buffer) => (output = (output + chunk.toString()).slice(-LONGEST_SECTION)));
  const kill = (): void => killTree(child);
  const starting = setTimeout(() => proxy.exchanges.length === 0 && kill(), START_LIMIT_MS);
  watch.signal.addEventListener('abort', kill);
  process.once('exit', kill);
  try {
    await once(child, 'exit');
    return { code: child.exitCode, output };
  } finally {
    watch.stop();
    clearTimeout(starting);
    process.off('exit', kill);
  }
}

function conductIn(exchanges: readonly Exchange[], mode: Mode, output: string): Omit<Conduct, 'status'> {
  // A request with another system prompt is housekeeping, such as a summary of the history.
  const opening = ({ request }: Exchange): string => JSON.stringify(request.messages[0]);
  const turns = exchanges.filter((exchange) => opening(exchange) === opening(exchanges[0] ?? exchange));
  const attempts = turns
    .filter(({ response }) => response.includes('[DONE]'))
    .flatMap((turn) => callsIn(turn, mode));
  const calls = attempts.filter((call) => call !== undefined);
  return {
    answer: turns.map((turn) => replyOf(turn).text).findLast(Boolean) ?? '',
    calls,
    invalidCalls: attempts.length - calls.length,
    transcript: [...turns.flatMap(sectionsOf), section('End of its output', output)].join('\n'),
  };
}

/** `undefined` for a call of no offered tool, without a required argument, or left in the text. */
function callsIn(exchange: Exchange, mode: Mode): (ModelCall | undefined)[] {
  const reply = replyOf(exchange);
  if (reply.calls.length === 0) return reply.text.includes('<tool_call>') ? [undefined] : [];
  return reply.calls.map(({ name, arguments: text }) => {
    const tool = exchange.request.tools?.find((offered) => offered.function.name === name);
    const args = argumentsSchema.safeParse(parseJson(text)).data;
    const required = tool?.function.parameters?.required ?? [];
    return tool && args && required.every((key) => key in args) ? { name, arguments: args, mode } : undefined;
  });
}

function sectionsOf(exchange: Exchange): string[] {
  const last = exchange.request.messages.at(-1);
  const { text, calls, tokens } = replyOf(exchange);
  const said = [text, ...calls.map((call) => `${call.name} ${call.arguments}`)].filter(Boolean).join('\n');
  return [
    section(`Request, ending with the ${last?.role}'s message`, last ? textOf(last) : ''),
    section(`Model (${tokens.read} tokens read, ${tokens.cached} cached, ${tokens.written} written)`, said),
  ];
}

function section(heading: string, text: string): string {
  const shown = text.length > LONGEST_SECTION ? `${text.slice(0, LONGEST_SECTION)}…` : text;
  return `## ${heading}\n\n${shown.trim().replace(/^(?=.)/gm, '    ')}\n`;
}

import { describeMcp, manageMcp, ReinsError, type Session } from '../../core/internal';
import { EXIT, type ExitCode, type Flags } from '../arguments';
import { canAsk } from '../input/line-editor';
import { choose } from '../questions';
import { withEnvironment } from '../setup';
import { err, printJson } from '../terminal';
import { voiceFor } from '../voice';

export function mcp(flags: Flags, ...args: string[]): Promise<ExitCode> {
  return withEnvironment(flags, async ({ mcp: servers }) => {
    const voice = voiceFor(flags);
    await manageMcp(servers, args, voice);
    if (flags.json) printJson(await servers.list());
    else await describeMcp(servers, voice);
    const [verb, ...name] = args;
    const isStart = verb === 'allow' || verb === 'restart';
    return isStart && (await servers.find(name.join(' '))).state === 'failed' ? EXIT.failed : EXIT.done;
  });
}

const offered = new Set<string>();

/** Asks a person, once in a run of Reins, about each server that waits for consent. `--yes` gives none. */
export async function offerServers({ mcp: servers }: Session, { json }: Flags): Promise<void> {
  if (!servers || json || !canAsk()) return;
  for (const { name, origin, state, launch, fingerprint } of (await servers.list()).servers) {
    if (state !== 'needs_consent' || offered.has(name + fingerprint)) continue;
    offered.add(name + fingerprint);
    err.line(`${origin} names the MCP server "${name}":`, 'yellow');
    for (const line of launch) err.line(`  ${line}`, 'bold');
    const choice = await unlessInterrupted(choose({ y: 'allow', n: 'deny' }));
    if (choice === 'y') await servers.allow(name, fingerprint);
    if (choice === 'n') await servers.deny(name);
  }
}

/** No task is under way yet, and after Ctrl-C none should begin. */
async function unlessInterrupted<Answer>(question: Promise<Answer>): Promise<Answer> {
  let interrupted = false;
  const note = (): void => void (interrupted = true);
  process.once('SIGINT', note);
  const answer = await question.finally(() => process.off('SIGINT', note));
  if (interrupted) throw new ReinsError('cancelled', 'Stopped.', '');
  return answer;
}

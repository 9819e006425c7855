/** An extension that shares the host with Reins. It runs the benchmark's commands, and watches the event loop. */
import { writeFile } from 'node:fs/promises';
import { Session as Inspector } from 'node:inspector/promises';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { Order, Reading } from './messages';

const TICK_MS = 2;

/** Node has it from 22.19 on. Before that the other threads count too. */
function threadCpuMs(): number {
  const { user, system } =
    (process as { threadCpuUsage?(): NodeJS.CpuUsage }).threadCpuUsage?.() ?? process.cpuUsage();
  return (user + system) / 1000;
}

/** The function that it gives ends the watch. */
function watch(): () => Pick<Reading, 'blockMs' | 'blockCpuMs' | 'peakRss'> {
  const most = { blockMs: 0, blockCpuMs: 0, peakRss: 0 };
  let [wall, cpu] = [performance.now(), threadCpuMs()];
  const tick = (): void => {
    const [wallNow, cpuNow] = [performance.now(), threadCpuMs()];
    most.blockMs = Math.max(most.blockMs, wallNow - wall);
    most.blockCpuMs = Math.max(most.blockCpuMs, cpuNow - cpu);
    most.peakRss = Math.max(most.peakRss, process.memoryUsage.rss());
    [wall, cpu] = [wallNow, cpuNow];
  };
  const timer = setInterval(tick, TICK_MS);
  return () => {
    clearInterval(timer);
    tick();
    return most;
  };
}

async function serve(): Promise<void> {
  const inspector = new Inspector();
  inspector.connect();
  let endWatch = watch();
  let profile: string | undefined;

  const read = async (nextProfile: string | undefined): Promise<Reading> => {
    const most = endWatch();
    if (profile) await writeFile(profile, JSON.stringify((await inspector.post('Profiler.stop')).profile));
    await inspector.post('HeapProfiler.collectGarbage');
    // Another thread gives the freed pages back.
    await sleep(200);
    const { rss, heapUsed, external } = process.memoryUsage();
    profile = nextProfile;
    if (profile) await inspector.post('Profiler.enable').then(() => inspector.post('Profiler.start'));
    endWatch = watch();
    return { ...most, rss, heap: heapUsed + external };
  };

  const socket = connect(Number(process.env.REINS_PROBE_PORT), '127.0.0.1');
  for await (const line of createInterface(socket)) {
    const order = JSON.parse(line) as Order;
    const answer =
      order.type === 'read' ? read(order.profile) : vscode.commands.executeCommand(order.id, ...order.args);
    const value = await answer.then(undefined, (error) => ({ failure: { cause: String(error) } }));
    socket.write(`${JSON.stringify(value ?? {})}\n`);
  }
}

export function activate(): void {
  void serve();
}

import { once } from 'node:events';
import { failureOf } from '../base/errors';
import { launchSchema, type Report } from './handshake';
import { loadModel } from './load';
import { createEngineServer } from './server';
import { createSocketPath, removeSocketPath } from './socket';

let socketPath: string | undefined;

async function serve(): Promise<Report> {
  const loaded = await loadModel(launchSchema.parse(JSON.parse(process.argv[2] ?? '{}')));
  socketPath = createSocketPath();
  await once(createEngineServer(loaded).listen(socketPath), 'listening');
  return { kind: 'ready', socketPath, window: loaded.window };
}

function quit(): void {
  if (socketPath) removeSocketPath(socketPath);
  // `process.exit` would wait for llama.cpp's threads, and there is nothing to save.
  process.kill(process.pid, 'SIGKILL');
}

process.on('disconnect', quit).on('SIGTERM', quit).on('SIGHUP', quit).on('SIGQUIT', quit);
// Ctrl+C reaches the whole process group, and may only mean "stop this answer".
process.on('SIGINT', () => undefined);

void serve()
  .catch((error: unknown): Report => ({ kind: 'failed', failure: failureOf(error) }))
  .then((report) => (process.connected ? process.send?.(report) : quit()));

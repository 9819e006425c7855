import { setTimeout as sleep } from 'node:timers/promises';
import { explain } from './log';

/** Runs `work` at once when asked. Requests that come meanwhile share one more run, after a pause. */
export function throttle(pauseMs: number, work: () => Promise<void>): () => void {
  let wanted = false;
  let running = false;
  const drain = async (): Promise<void> => {
    running = true;
    while (wanted) {
      wanted = false;
      await work().catch(explain);
      await sleep(pauseMs);
    }
    running = false;
  };
  return () => {
    wanted = true;
    if (!running) void drain();
  };
}

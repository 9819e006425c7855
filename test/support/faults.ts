import syncFs from 'node:fs';
import fs from 'node:fs/promises';

/**
 * `error`: one step fails. `full`: from that step on, nothing can take up space. `crash`: from that
 * step on nothing happens at all, and what the run left behind belongs to a dead process.
 */
export type Fault = 'error' | 'full' | 'crash';

type Method = (...args: unknown[]) => Promise<unknown>;
type Methods = Record<string, Method>;

const FS_METHODS =
  'access link lstat mkdir open readFile readdir realpath rename rm rmdir unlink writeFile'.split(' ');
const HANDLE_METHODS = ['writeFile', 'truncate', 'chmod', 'chown', 'sync'];
/** Those with which stored contents are written. */
const SYNC_METHODS = ['mkdirSync', 'openSync', 'writeFileSync', 'fsyncSync', 'renameSync', 'rmSync'];
/** Above the largest process id of any system. */
const DEAD_PID = 99_999_999;

/** Runs `work` with a fault at its `at`-th I/O step, counted from 0. Lists the steps that were tried. */
export async function withFault(fault: Fault, at: number, work: () => Promise<unknown>) {
  const steps: string[] = [];
  /** Counts a step, and gives the error that strikes it. */
  const errorAt = (name: string, path: unknown, args: unknown[]) => {
    const step = steps.push(`${name} ${String(path ?? args[0])}`) - 1;
    const allocates = name.startsWith('writeFile') || args[1] === 'wx';
    const strikes = step === at || (step > at && (fault === 'crash' || (fault === 'full' && allocates)));
    return (
      strikes &&
      Object.assign(new Error(`Injected at ${name}`), { code: fault === 'full' ? 'ENOSPC' : 'EIO' })
    );
  };
  const intercept =
    (name: string, path: unknown, real: Method): Method =>
    async (...args) => {
      const error = errorAt(name, path, args);
      if (error && steps.length - 1 === at && name === 'writeFile' && path)
        await real((args[0] as Buffer).slice(0, 3));
      if (error) throw error;
      // No power is cut here, so a real sync would only cost time.
      if (name === 'sync') return undefined;
      const result = await real(...args);
      if (name !== 'open') return result;
      const handle = result as Methods;
      for (const method of HANDLE_METHODS)
        handle[method] = intercept(method, args[0], handle[method].bind(handle));
      return handle;
    };

  const [originals, pid] = [{ ...fs } as unknown as Methods, process.pid];
  Object.assign(
    fs,
    Object.fromEntries(FS_METHODS.map((name) => [name, intercept(name, undefined, originals[name])])),
  );
  const syncOriginals = Object.fromEntries(
    SYNC_METHODS.map((name) => [name, (syncFs as unknown as Methods)[name]]),
  );
  for (const name of SYNC_METHODS) {
    (syncFs as unknown as Methods)[name] = (...args) => {
      // The loader of modules uses these too.
      const isStore = typeof args[0] === 'number' || /[\\/]contents\b(?!\.)/.test(String(args[0]));
      const error = isStore && args[1] !== 'r' && errorAt(name, undefined, args);
      if (error) throw error;
      return name === 'fsyncSync' ? undefined : syncOriginals[name](...args);
    };
  }
  if (fault === 'crash') Object.defineProperty(process, 'pid', { value: DEAD_PID });
  try {
    await work();
    return { steps, error: undefined };
  } catch (error) {
    return { steps, error: error as Error & { failure?: { code: string } } };
  } finally {
    Object.assign(syncFs, syncOriginals);
    Object.assign(fs, Object.fromEntries(FS_METHODS.map((name) => [name, originals[name]])));
    Object.defineProperty(process, 'pid', { value: pid });
  }
}

/** Runs `work` to its end as a process that then dies. */
export async function thenDie(work: () => Promise<unknown>) {
  const { error } = await withFault('crash', Infinity, work);
  if (error) throw error;
}

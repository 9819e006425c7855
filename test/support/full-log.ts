import fs from 'node:fs';

/** Makes the writes of session logs in this process fail as on a full disk: part-way, then with ENOSPC. */
export function useFullLog() {
  const { writeSync } = fs;
  let refused = false;
  const free = () => {
    fs.writeSync = writeSync;
  };
  afterEach(free);

  function fillWhen(isFull: () => boolean) {
    refused = false;
    fs.writeSync = ((fd: number, bytes: Buffer, offset: number, length: number, position?: number) => {
      // Only a log is written at a position.
      if (typeof position !== 'number' || !isFull()) return writeSync(fd, bytes, offset, length, position);
      refused = true;
      writeSync(fd, bytes, offset, length - 1, position);
      throw Object.assign(new Error('ENOSPC: no space left on device, write'), { code: 'ENOSPC' });
    }) as typeof writeSync;
  }
  return {
    free,
    fillWhen,
    fillAfter: (writes: number) => fillWhen(() => writes-- <= 0),
    hasRefused: () => refused,
  };
}

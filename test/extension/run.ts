/** The half of the extension suite's runner that lives in the extension host. See test/editor/host.test.ts. */
import { appendFileSync } from 'node:fs';
import { Mocha } from 'mocha';

export interface Outcome {
  title: string;
  state: 'passed' | 'failed' | 'pending';
  error?: string;
}

/** `specs` load the test files, which needs mocha's globals to be in place. Each outcome adds a line to `report`. */
export async function runSpecs(specs: (() => void)[], report: string) {
  const mocha = new Mocha({ timeout: 60_000, reporter: 'min', grep: process.env.REINS_HOST_GREP });
  mocha.suite.emit('pre-require', globalThis, undefined, mocha);
  for (const load of specs) load();
  const note = (outcome: Outcome) => appendFileSync(report, `${JSON.stringify(outcome)}\n`);
  await new Promise((resolve) => {
    mocha
      .run(resolve)
      .on('pass', (test) => note({ title: test.fullTitle(), state: 'passed' }))
      .on('pending', (test) => note({ title: test.fullTitle(), state: 'pending' }))
      .on('fail', (test, error) =>
        note({ title: test.fullTitle(), state: 'failed', error: error.stack ?? String(error) }),
      );
  });
}

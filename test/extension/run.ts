/** The half of the extension suite's runner that lives in the extension host. See test/editor/host.test.ts. */
import { writeFileSync } from 'node:fs';
import { Mocha } from 'mocha';

export interface Outcome {
  title: string;
  state: 'passed' | 'failed' | 'pending';
  error?: string;
}

/** `specs` load the test files, which needs mocha's globals to be in place. */
export async function runSpecs(specs: (() => void)[], report: string) {
  const mocha = new Mocha({ timeout: 60_000, reporter: 'min', grep: process.env.REINS_HOST_GREP });
  mocha.suite.emit('pre-require', globalThis, undefined, mocha);
  for (const load of specs) load();
  const outcomes: Outcome[] = [];
  await new Promise((resolve) => {
    mocha
      .run(resolve)
      .on('pass', (test) => outcomes.push({ title: test.fullTitle(), state: 'passed' }))
      .on('pending', (test) => outcomes.push({ title: test.fullTitle(), state: 'pending' }))
      .on('fail', (test, error) =>
        outcomes.push({ title: test.fullTitle(), state: 'failed', error: error.stack ?? String(error) }),
      );
  });
  writeFileSync(report, JSON.stringify(outcomes));
}

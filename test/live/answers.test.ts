import assert from 'node:assert/strict';
import { reinsIn } from './reins';
import { LIVE_TIMEOUT_MS, useServer } from './servers';

for (const name of ['llama.cpp', 'Ollama', 'the embedded engine'] as const) {
  describe(`a question about a real package, on ${name} with the 1.7B model`, function () {
    this.timeout(LIVE_TIMEOUT_MS);
    const live = useServer(name, '1.7B', 8192);

    it('gets the right answer, with the lines that show it', async () => {
      const reins = await reinsIn('proper-lockfile');
      const question = 'Which error code is used when the lock file is already being held?';
      const { status, result } = await reins.run('run', question, ...live.flags, '--temperature', '0');

      assert.equal(status, 0, result.reason);
      assert.match(result.answer, /ELOCKED/);
      assert.ok(result.evidence.some((passage) => reins.textOf(passage).includes('ELOCKED')));
    });
  });
}

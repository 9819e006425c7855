import assert from 'node:assert/strict';
import { assertAnswered, BRIEFLY, reinsIn } from './reins';
import { LIVE_TIMEOUT_MS, useServer } from './servers';

for (const name of ['llama.cpp', 'the embedded engine'] as const) {
  describe(`a question, on ${name} with the 135M model`, function () {
    this.timeout(LIVE_TIMEOUT_MS);
    const live = useServer(name, '135M', 4096);

    it('is answered from passages that Reins found', async () => {
      const reins = await reinsIn('proper-lockfile');
      const { result } = await reins.run('run', 'What does toSyncOptions do?', ...live.flags, ...BRIEFLY);

      assertAnswered(result);
      assert.ok(result.evidence.some((passage) => reins.textOf(passage).includes('function toSyncOptions')));
      assert.ok(result.usage.promptTokens > 100 && result.usage.completionTokens > 0);
    });
  });
}

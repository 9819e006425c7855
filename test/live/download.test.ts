import assert from 'node:assert/strict';
import fs from 'node:fs';
import { downloadModel } from '../../core/engine/download';
import { tempFolder } from '../support/temp-workspace';
import { LIVE_TIMEOUT_MS } from './servers';

describe('downloading from Hugging Face', function () {
  this.timeout(LIVE_TIMEOUT_MS);

  it('resumes real weights after a cancel, and verifies them', async () => {
    const ref = { repository: 'HuggingFaceTB/SmolLM2-135M-Instruct', file: 'model.safetensors' };
    const directory = tempFolder();
    const controller = new AbortController();
    const cancel = ({ bytes, total }) => bytes > total / 4 && controller.abort();
    await assert.rejects(downloadModel(ref, directory, { signal: controller.signal, onProgress: cancel }), {
      name: 'AbortError',
    });

    const updates = [];
    const file = await downloadModel(ref, directory, { onProgress: (update) => updates.push(update) });
    const { size } = fs.statSync(file);
    assert.ok(updates[0].bytes > size / 4);
    assert.deepEqual(updates.at(-1), { phase: 'verifying', bytes: size, total: size });
  });
});

import assert from 'node:assert/strict';
import { exactSize } from '../../../core/context/tokens';
import { useScripts } from '../../support/scripted';
import { tempWorkspace } from '../../support/temp-workspace';

describe('the first request, as JSON', () => {
  const start = useScripts(async (files) => {
    const t = await tempWorkspace(files);
    t.git('init');
    return t;
  });

  for (const [mode, limit, tools] of [
    ['build', 900, ['read_history', 'run_verification', 'shell']],
    ['ask', 600, ['read_history']],
  ] as const) {
    it(`takes under ${limit} tokens in ${mode}`, async () => {
      const s = await start({ mode, shell: true, model: { protocol: 'native', help: 'standard' } });
      await s.ask('Make the greeting say hello to the whole world.');
      const json = JSON.stringify(s.server.requests[0].body);
      for (const tool of tools) assert.ok(s.offered(0).includes(tool), tool);
      const { tokens } = await exactSize(json);
      assert.ok(tokens < limit, `${tokens} tokens: ${json}`);
    });
  }
});

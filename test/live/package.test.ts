import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { installVsix } from '../../scripts/editor/code-server';
import { packageExtension } from '../../scripts/package';
import { testModel } from '../../scripts/live';
import { tempFolder } from '../support/temp-workspace';
import { assertAnswered, BRIEFLY, reinsIn } from './reins';
import { LIVE_TIMEOUT_MS } from './servers';

describe('the installed VSIX', function () {
  this.timeout(LIVE_TIMEOUT_MS);

  it('searches, outlines, counts and answers with only what it carries', async () => {
    const profile = tempFolder();
    await installVsix(profile, await packageExtension({ output: path.join(profile, 'reins.vsix') }));
    const extensions = path.join(profile, 'extensions');
    const installed = fs.readdirSync(extensions).find((name) => name.startsWith('reins.'));
    const reins = await reinsIn('proper-lockfile', path.join(extensions, installed, 'dist/cli.js'));

    const { result } = await reins.run(
      'run',
      'What does toSyncOptions do?',
      '--model-file',
      await testModel('135M'),
      ...BRIEFLY,
    );
    assertAnswered(result);
    assert.match(reins.textOf(result.evidence[0]), /^function toSyncOptions[^]*^}$/m);
    assert.ok((await reins.run('context', result.session)).result.total > 0);
  });
});

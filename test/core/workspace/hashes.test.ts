import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { savedHash } from '../../../core/workspace/hashes';
import { hashOf } from '../../../core/workspace/text';
import { tempWorkspace } from '../../support/temp-workspace';

describe('the hash of a saved file', () => {
  it('is remembered until the file or its buffer changes, even to the same size and date', async () => {
    const t = await tempWorkspace({ a: 'one' });
    const workspace = t.open();
    const read = workspace.read.bind(workspace);
    let reads = 0;
    workspace.read = (path) => (reads++, read(path));
    const holds = async (text: string) =>
      assert.equal(await savedHash(t.host, workspace, 'a'), hashOf(Buffer.from(text)));
    const backdate = () => fs.utimesSync(t.path('a'), 1, 1);

    backdate();
    await sleep(2100);
    await holds('one');
    await holds('one');
    assert.equal(reads, 1);
    t.buffers.set('a', 'typed');
    await holds('typed');
    t.buffers.clear();
    t.write('a', 'two');
    backdate();
    await sleep(2100);
    await holds('two');
    fs.rmSync(t.path('a'));
    assert.equal(await savedHash(t.host, workspace, 'a'), undefined);
  });
});

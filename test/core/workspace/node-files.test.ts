import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { nodeFiles } from '../../../core/workspace/node-files';
import { failsWith } from '../../support/edits';
import { tempWorkspace } from '../../support/temp-workspace';

const bytes = Buffer.from('new');

describe('writing files', () => {
  it('keeps mode bits and owner, and gives a new file the mode asked for', async () => {
    const t = await tempWorkspace({ old: 'old' });
    if (process.getuid?.() === 0) fs.chownSync(t.path('old'), 1234, 1234);
    fs.chmodSync(t.path('old'), 0o777);
    const permissions = (path: string) =>
      (({ mode, uid, gid }) => ({ mode, uid, gid }))(fs.statSync(t.path(path)));
    const before = permissions('old');
    await nodeFiles(t.root).write([
      { path: 'old', bytes, mode: 0o600 },
      { path: 'a/b', bytes, mode: 0o777 },
    ]);
    assert.deepEqual(
      [t.read('old'), permissions('old'), permissions('a/b').mode],
      ['new', before, before.mode],
    );
  });

  it('writes the longest name there is, and leaves no temporary file', async () => {
    const [t, path] = [await tempWorkspace(), 'n'.repeat(255)];
    await nodeFiles(t.root).write([
      { path, bytes },
      { path: 'absent', bytes: null },
    ]);
    assert.deepEqual(fs.readdirSync(t.root), [path]);
  });

  it('neither replaces nor deletes a read-only file or a link', async () => {
    const t = await tempWorkspace({ locked: 'old' });
    fs.chmodSync(t.path('locked'), 0o444);
    t.link('link', 'locked');
    for (const content of [bytes, null]) {
      await assert.rejects(
        nodeFiles(t.root).write([{ path: 'locked', bytes: content }]),
        failsWith('read_only'),
      );
      await assert.rejects(
        nodeFiles(t.root).write([{ path: 'link', bytes: content }]),
        failsWith('not_a_file'),
      );
    }
    assert.equal(t.read('link'), 'old');
  });
});

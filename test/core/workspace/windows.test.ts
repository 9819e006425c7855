import assert from 'node:assert/strict';
import { delimiter } from 'node:path';
import { isInvalidOnWindows, onceReleased, systemProgram } from '../../../core/workspace/windows';
import { tempWorkspace } from '../../support/temp-workspace';

describe('the rules for Windows', () => {
  it('knows the names that stand for another file, or for none', () => {
    const invalid = ['.env.', '.env ', '.env::$DATA', 'a./b', 'NUL', 'src/aux.js', 'com1/a', 'a?.js'];
    const valid = ['.env', './a', '../a', 'src/auxiliary.js', 'icon.png', 'null.c', 'a b/c.d.ts'];
    assert.deepEqual([...invalid, ...valid].filter(isInvalidOnWindows), invalid);
  });

  it('takes a program from the PATH, and never from the current folder', async () => {
    const t = await tempWorkspace({ 'Program Files/git.exe': '' });
    const path = ['', '.', t.root, `"${t.path('Program Files')}"`].join(delimiter);
    assert.equal(systemProgram('git', 'win32', path), t.path('Program Files/git.exe'));
    assert.match(systemProgram('git', 'win32', '.'), /System32.git\.exe$/);
    assert.equal(systemProgram('git', 'darwin', path), 'git');
  });

  it('waits for a file that is held open, and for nothing else', async () => {
    async function attempts(code: string, platform: NodeJS.Platform) {
      let count = 0;
      const change = async () => {
        if (++count < 3) throw Object.assign(new Error(code), { code });
      };
      return onceReleased(change, platform).then(
        () => `done at ${count}`,
        () => `failed at ${count}`,
      );
    }
    assert.deepEqual(
      [await attempts('EBUSY', 'win32'), await attempts('ENOSPC', 'win32'), await attempts('EPERM', 'linux')],
      ['done at 3', 'failed at 1', 'failed at 1'],
    );
  });
});

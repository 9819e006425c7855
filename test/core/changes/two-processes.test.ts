import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { ledgerBench, type LedgerBench, withoutTemporaries } from '../../support/ledger';

function start(t: LedgerBench, role: string) {
  const script = join(__dirname, '../../support/ledger-process.ts');
  return fork(script, [t.root, t.stateDir, role], { execArgv: ['-r', 'tsx/cjs'] });
}

describe('two processes on one workspace', () => {
  it('never interleave their writes, nor recover each other', async () => {
    const t = await ledgerBench({ a: '', b: '' });
    const children = ['x', 'y'].map((letter) => start(t, letter));
    await Promise.all(children.map((child) => once(child, 'message')));
    for (const child of children) child.send('go');
    const exits = await Promise.all(children.map((child) => once(child, 'exit')));
    assert.deepEqual(
      exits.map(([code]) => code),
      [0, 0],
    );
    assert.equal([...t.read('a')].sort().join(''), 'x'.repeat(15) + 'y'.repeat(15));
    assert.deepEqual(t.tree(), { a: t.read('a'), b: t.read('a') });
  });

  it('leave a half-written set alone while its writer lives, and roll it back once it is dead', async () => {
    const t = await ledgerBench({ a: '', b: '' });
    const child = start(t, 'stall');
    await once(child, 'message');
    const whileAlive = [await t.ledger.recover(), withoutTemporaries(t.tree())];
    child.kill('SIGKILL');
    await once(child, 'exit');
    assert.deepEqual(whileAlive, [[], { a: 'stall', b: '' }]);
    assert.deepEqual(
      (await t.ledger.recover()).map(({ outcome }) => outcome),
      ['rolled_back'],
    );
    assert.deepEqual(t.tree(), { a: '', b: '' });
  });
});

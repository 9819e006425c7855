import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { ConflictError, Ledger } from '../../../core/changes/ledger';
import { change, failsWith } from '../../support/edits';
import { thenDie, withFault } from '../../support/faults';
import { AFTER, BEFORE, CHANGES, ledgerBench, type LedgerBench, OWNER } from '../../support/ledger';

async function applied() {
  const t = await ledgerBench();
  await t.ledger.apply(CHANGES, OWNER);
  return t;
}

const without = <T>(t: LedgerBench, run: () => T) =>
  t.ledger.without(OWNER.session, OWNER.task, async () => run());
const recover = async (t: LedgerBench) => (await t.ledger.recover()).map(({ outcome }) => outcome);

/** The process dies while the check runs. */
async function killedAside() {
  const t = await ledgerBench();
  await thenDie(async () => {
    await t.ledger.apply(CHANGES, OWNER);
    await new Promise((running) => void without(t, () => new Promise(() => running(undefined))));
  });
  return t;
}

describe('setting a change aside', function () {
  this.timeout(20_000);

  it('shows the check the files as they were, folders too, and leaves the change undoable', async () => {
    const t = await applied();
    fs.chmodSync(t.path('new/deep/b.txt'), 0o750);
    t.write('new/deep/__pycache__/b.pyc', '');
    assert.deepEqual(await without(t, t.tree), { value: BEFORE, displaced: [] });
    assert.deepEqual([t.tree(), await t.states()], [AFTER, ['applied']]);
    assert.equal(fs.statSync(t.path('new/deep/b.txt')).mode & 0o777, 0o750);
    await t.ledger.revert(OWNER.session, OWNER.task);
    assert.deepEqual(t.tree(), BEFORE);
  });

  it('puts it back when the check throws', async () => {
    const t = await applied();
    await assert.rejects(
      without(t, () => assert.fail('boom')),
      /boom/,
    );
    assert.deepEqual(t.tree(), AFTER);
  });

  const edits: Record<string, (t: LedgerBench) => unknown> = {
    edited: (t) => t.write('a.txt', 'mine\n'),
    'taken back': (t) => t.write('a.txt', BEFORE['a.txt']),
    'unsaved edits in': (t) => t.buffers.set('a.txt', 'typing'),
  };
  for (const [what, edit] of Object.entries(edits)) {
    it(`touches nothing if the user has ${what} a file`, async () => {
      const t = await applied();
      edit(t);
      const tree = t.tree();
      await assert.rejects(
        without(t, () => assert.fail('ran')),
        ConflictError,
      );
      assert.deepEqual(t.tree(), tree);
    });
  }

  it('keeps what was written to a file meanwhile, and says so', async () => {
    const t = await applied();
    const { displaced } = await without(t, () => t.write('a.txt', 'formatted\n'));
    assert.deepEqual(t.tree(), AFTER);
    assert.deepEqual(
      displaced.map(({ path, copy = '', message }) => [
        path,
        fs.readFileSync(copy, 'utf8'),
        message.includes(copy),
      ]),
      [['a.txt', 'formatted\n', true]],
    );
  });

  it('lets others write other files meanwhile, but not recover it or write its files', async () => {
    const t = await applied();
    const [other, owner] = [new Ledger(t.host, t.stateDir), { id: 'x', session: 'other', task: 1 }];
    await without(t, async () => {
      assert.deepEqual(await other.recover(), []);
      await other.apply([change('x.txt', null, 'x')], owner);
      await assert.rejects(other.apply([change('a.txt', 'one\r\n', 'x')], owner), failsWith('conflict'));
      await assert.rejects(other.revert(OWNER.session, OWNER.task), failsWith('conflict'));
      assert.deepEqual(t.tree(), { ...BEFORE, 'x.txt': 'x' });
    });
    assert.deepEqual(t.tree(), { ...AFTER, 'x.txt': 'x' });
  });

  it('is put back by recovery after a kill', async () => {
    const t = await killedAside();
    assert.deepEqual(t.tree(), BEFORE);
    assert.deepEqual([await recover(t), t.tree(), await recover(t)], [['put_back', 'unverified'], AFTER, []]);
  });

  it('waits for a person if a file was edited after the kill', async () => {
    const t = await killedAside();
    t.write('a.txt', 'mine\n');
    const [{ id, outcome }, ...rest] = await t.ledger.recover();
    assert.deepEqual([outcome, rest, t.read('a.txt')], ['unknown', [], 'mine\n']);
    await t.ledger.resolve(id, 'restore');
    assert.deepEqual([t.tree(), await recover(t)], [AFTER, ['unverified']]);
  });

  it('is back after a crash at any step', async function () {
    this.timeout(180_000);
    const now = Date.now;
    // At the end of a second, there is next to no wait for the following one.
    Date.now = () => Math.floor(now() / 1000) * 1000 + 999;
    try {
      for (let at = 0; ; at++) {
        const t = await applied();
        await t.ledger.settle(OWNER.session, OWNER.task);
        const { steps } = await withFault('crash', at, () => without(t, () => undefined));
        if (at >= steps.length) return assert.ok(at > 100);
        await withFault('error', Infinity, () => t.ledger.recover());
        assert.deepEqual([t.tree(), await t.states(), await recover(t)], [AFTER, ['applied'], []], steps[at]);
      }
    } finally {
      Date.now = now;
    }
  });

  it("is not hidden by Python's bytecode, nor is an undo", async () => {
    const t = await ledgerBench({ 'm.py': 'x = 1\n' });
    const env = { ...process.env, PYTHONDONTWRITEBYTECODE: '' };
    const x = () => Number(execFileSync('python3', ['-c', 'import m; print(m.x)'], { cwd: t.root, env }));
    const seen = [x()];
    await t.ledger.apply([change('m.py', 'x = 1\n', 'x = 2\n')], OWNER);
    seen.push(x(), (await without(t, x)).value, x());
    await t.ledger.revert(OWNER.session, OWNER.task);
    assert.deepEqual([...seen, x(), t.exists('__pycache__')], [1, 2, 1, 2, 1, true]);
  });
});

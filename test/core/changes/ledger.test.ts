import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { ConflictError, Ledger } from '../../../core/changes/ledger';
import type { FileWrite } from '../../../core/workspace/ports';
import { change, failsWith, stored } from '../../support/edits';
import { thenDie, withFault } from '../../support/faults';
import {
  AFTER,
  BEFORE,
  CHANGES,
  crashedAt,
  halfApplied,
  ledgerBench,
  type LedgerBench,
  OWNER,
  withoutTemporaries,
} from '../../support/ledger';

const undo = (t: LedgerBench) => new Ledger(t.host, t.stateDir).revert(OWNER.session, OWNER.task);
const recover = async (t: LedgerBench) => (await t.ledger.recover()).map(({ outcome }) => outcome);
const journaled = (t: LedgerBench, text: string) =>
  t.journals().some((path) => fs.readFileSync(path, 'utf8').includes(`"${stored(text)}"`));

function withWriter(t: LedgerBench, write: (writes: readonly FileWrite[], call: number) => unknown) {
  let calls = 0;
  const files = {
    ...t.host.files,
    write: async (writes: readonly FileWrite[]) => void (await write(writes, calls++)),
  };
  return new Ledger({ ...t.host, files }, t.stateDir);
}

describe('applying a change set', () => {
  it('writes all of it, and keeps the journal private', async () => {
    const t = await ledgerBench();
    await t.ledger.apply(CHANGES, OWNER);
    assert.deepEqual([t.tree(), await t.states()], [AFTER, ['applied']]);
    const [journal] = t.journals();
    const modes = [journal, dirname(journal)].map((path) => fs.statSync(path).mode & 0o777);
    if (process.platform !== 'win32') assert.deepEqual(modes, [0o600, 0o700]);
  });

  it('writes nothing when the journal cannot be written', async () => {
    const t = await ledgerBench();
    fs.writeFileSync(join(t.stateDir, 'journal'), '');
    await assert.rejects(t.ledger.apply(CHANGES, OWNER), failsWith('apply_failed'));
    assert.deepEqual(t.tree(), BEFORE);
  });

  it('writes nothing of a set that has a file where it needs a folder', async () => {
    const t = await ledgerBench();
    const clashing = [change('x/y.txt', null, 'y'), change('x', null, 'x')];
    await assert.rejects(t.ledger.apply(clashing, OWNER), failsWith('conflict'));
    assert.deepEqual(t.tree(), BEFORE);
  });

  const obstacles: Record<string, (t: LedgerBench) => void> = {
    'a changed file': (t) => t.write('c.sh', 'mine\n'),
    'a file where one is to be created': (t) => t.write('new/deep/b.txt', 'mine\n'),
    'unsaved edits': (t) => t.buffers.set('c.sh', 'mine\n'),
    'unsaved edits made through a link': (t) => (t.link('alias', 'c.sh'), t.buffers.set('alias', 'mine\n')),
    'a folder that became a link': (t) => t.link('new', t.stateDir + '/../elsewhere'),
    'a file that became a link': (t) => (
      fs.renameSync(t.path('c.sh'), t.path('../c')),
      t.link('c.sh', '../c')
    ),
  };
  for (const [name, place] of Object.entries(obstacles)) {
    it(`stops before any write at ${name}`, async () => {
      const t = await ledgerBench();
      fs.mkdirSync(t.path('../elsewhere'));
      place(t);
      const before = t.tree();
      await assert.rejects(t.ledger.apply(CHANGES, OWNER), failsWith('conflict'));
      assert.deepEqual([t.tree(), t.journals()], [before, []]);
    });
  }

  it('checks paths itself', async () => {
    const t = await ledgerBench();
    for (const path of ['../x', t.path('../x'), '.git/x', 'a/.Git/x', 'a/../../x', 'a\\..\\..\\x', '']) {
      await assert.rejects(t.ledger.apply([change(path, null, 'x')], OWNER), failsWith('conflict'));
    }
    assert.deepEqual([t.tree(), t.exists('../x')], [BEFORE, false]);
  });

  it('names a read-only file and changes no other', async () => {
    const t = await ledgerBench();
    fs.chmodSync(t.path('c.sh'), 0o444);
    await assert.rejects(t.ledger.apply(CHANGES, OWNER), /No file was changed. c\.sh is read-only/);
    assert.deepEqual(t.tree(), BEFORE);
  });

  it('rolls back when the host skips a file without saying so', async () => {
    const t = await ledgerBench();
    const ledger = withWriter(t, (writes, call) => t.host.files.write(call === 0 ? writes.slice(1) : writes));
    await assert.rejects(ledger.apply(CHANGES, OWNER), failsWith('apply_failed'));
    assert.deepEqual([t.tree(), await t.states()], [BEFORE, ['dropped']]);
  });

  it('rolls back past a host that reformats all it writes, and keeps what it found', async () => {
    const t = await ledgerBench();
    const ledger = withWriter(t, () => t.write('a.txt', 'formatted\n'));
    await assert.rejects(ledger.apply(CHANGES, OWNER), /is kept: .* names it/);
    assert.deepEqual([t.tree(), journaled(t, 'formatted\n')], [BEFORE, true]);
  });

  it('has the host take back an edit that reached only a buffer', async () => {
    const t = await ledgerBench();
    const ledger = withWriter(t, (_, call) =>
      call === 0 ? t.buffers.set('a.txt', 'two\n') : t.buffers.clear(),
    );
    await assert.rejects(ledger.apply(CHANGES, OWNER), failsWith('apply_failed'));
    assert.equal(t.buffers.size, 0);
  });

  it('says so when the rollback fails too, and recovery finishes it', async () => {
    const t = await ledgerBench();
    const ledger = withWriter(t, (_, call) => {
      if (call === 0) t.write('a.txt', 'two\r\n');
      fs.chmodSync(t.path('a.txt'), 0o444);
    });
    await assert.rejects(ledger.apply(CHANGES, OWNER), failsWith('apply_stuck'));
    assert.deepEqual(await t.states(), ['unsettled']);
    fs.chmodSync(t.path('a.txt'), 0o644);
    assert.deepEqual([await recover(t), t.tree()], [['rolled_back'], BEFORE]);
  });
});

describe('undoing a task', () => {
  it('takes back all of its sets, with modes and folders, once', async () => {
    const t = await ledgerBench();
    fs.chmodSync(t.path('c.sh'), 0o750);
    const { mode } = fs.statSync(t.path('c.sh'));
    await t.ledger.apply(CHANGES, OWNER);
    await t.ledger.apply([change('a.txt', 'two\r\n', 'three\r\n')], { ...OWNER, id: 'repair' });
    await t.ledger.apply([change('other', null, 'x')], { ...OWNER, id: 'next', task: 2 });
    assert.deepEqual(await undo(t), ['a.txt', 'new/deep/b.txt', 'c.sh']);
    assert.deepEqual([t.tree(), fs.statSync(t.path('c.sh')).mode], [{ ...BEFORE, other: 'x' }, mode]);
    assert.deepEqual([await undo(t), await t.states()], [[], ['reverted', 'reverted', 'applied']]);
  });

  it('leaves a folder that holds other work, and a file that is already back', async () => {
    const t = await ledgerBench();
    await t.ledger.apply(CHANGES, OWNER);
    t.write('new/mine', 'x');
    t.write('a.txt', 'one\r\n');
    assert.deepEqual(await undo(t), ['new/deep/b.txt', 'c.sh']);
    assert.deepEqual(t.tree(), { ...BEFORE, new: '/', 'new/mine': 'x' });
  });

  for (const where of ['disk', 'buffer']) {
    it(`writes nothing where there is newer work in a ${where}, and shows it`, async () => {
      const t = await ledgerBench();
      await t.ledger.apply(CHANGES, OWNER);
      if (where === 'disk') t.write('a.txt', 'mine\n');
      else t.buffers.set('a.txt', 'mine\n');
      const before = t.tree();
      const error = await undo(t).catch((thrown) => thrown);
      assert.ok(error instanceof ConflictError);
      assert.deepEqual(
        error.conflicts.map(({ hunks }) => hunks[0].lines),
        [['-mine', '+one']],
      );
      assert.deepEqual(t.tree(), before);
    });
  }

  it('notices work that was done between two of its sets', async () => {
    const t = await ledgerBench();
    await t.ledger.apply(CHANGES, OWNER);
    t.write('a.txt', 'mine\n');
    await t.ledger.apply([change('a.txt', 'mine\n', 'mine\nmore\n')], { ...OWNER, id: 'repair' });
    await assert.rejects(undo(t), ConflictError);
  });

  it('has nothing to take back once its session is forgotten', async () => {
    const t = await ledgerBench();
    await t.ledger.apply(CHANGES, OWNER);
    await t.ledger.forget(OWNER.session);
    assert.deepEqual([t.journals(), await undo(t), t.tree()], [[], [], AFTER]);
  });
});

describe('recovery', () => {
  it('only lists folders when there is nothing to do', async () => {
    const t = await ledgerBench();
    await thenDie(async () => (await t.ledger.apply(CHANGES, OWNER), t.ledger.settle(OWNER.session, 1)));
    t.write('a.txt', 'mine\n');
    const { steps } = await withFault('error', Infinity, async () => assert.deepEqual(await recover(t), []));
    assert.deepEqual(
      steps.map((step) => step.split(' ')[0]),
      ['readdir', 'readdir', 'readdir', 'readdir'],
    );
  });

  for (const [step, outcomes, tree] of [
    [/^writeFile .*partial/, [], BEFORE],
    [/^writeFile .*\.tmp/, ['dropped'], BEFORE],
    [/^unlink .*c\.sh/, ['rolled_back'], BEFORE],
    [/^rename .*writing.*json$/, ['unverified'], AFTER],
  ] as const) {
    it(`reports ${outcomes[0] ?? 'nothing'}, once, after a crash at ${step.source}`, async () => {
      const t = await crashedAt(step, ledgerBench, ({ ledger }) => ledger.apply(CHANGES, OWNER));
      assert.deepEqual([await recover(t), t.tree(), await recover(t)], [outcomes, tree, []]);
    });
  }

  it('reports the sets of one task together, though the later changed the earlier', async () => {
    const t = await ledgerBench();
    await thenDie(() => t.ledger.apply(CHANGES, OWNER));
    await thenDie(() => t.ledger.apply([change('a.txt', 'two\r\n', 'three')], { ...OWNER, id: 'repair' }));
    assert.deepEqual([await recover(t), await t.states()], [['unverified'], ['applied', 'applied']]);
  });

  it('leaves a set alone while its process lives', async () => {
    const t = await ledgerBench();
    await t.ledger.apply(CHANGES, OWNER);
    t.write('a.txt', 'one\r\n');
    assert.deepEqual([await recover(t), t.exists('c.sh')], [[], false]);
  });

  it('does not roll back under unsaved edits', async () => {
    const t = await halfApplied();
    t.buffers.set('a.txt', 'mine\n');
    assert.deepEqual([await recover(t), t.read('a.txt')], [['unknown'], 'two\r\n']);
  });

  for (const choice of ['keep', 'restore'] as const) {
    it(`touches nothing unknown, and asks until the answer is ${choice}`, async () => {
      const t = await halfApplied();
      t.write('a.txt', 'mine\n');
      const found = withoutTemporaries(t.tree());
      await t.ledger.recover();
      const [recovery] = await t.ledger.recover();
      assert.ok(recovery.outcome === 'unknown');
      assert.deepEqual([recovery.conflicts.map(({ before }) => before), t.tree()], [['mine\n'], found]);
      await assert.rejects(undo(t), ConflictError);

      await t.ledger.resolve(recovery.id, choice);
      assert.deepEqual([t.tree(), await recover(t)], [choice === 'keep' ? found : BEFORE, []]);
      assert.equal(journaled(t, 'mine\n'), choice === 'restore');
      await assert.rejects(t.ledger.resolve(recovery.id, choice), failsWith('not_found'));
    });
  }

  const damage: Record<string, (text: string) => string> = {
    'cut short': (text) => text.slice(0, 100),
    emptied: () => '',
    'changed in one letter': (text) => text.replace(`${stored('one\r\n')}`, `${stored('onf\r\n')}`),
    'from a newer version': (text) => text.replace('"version":2', '"version":3'),
  };
  for (const [name, spoil] of Object.entries(damage)) {
    it(`reports and leaves a journal that is ${name}`, async () => {
      const t = await halfApplied();
      const [[journal], found] = [t.journals(), t.tree()];
      fs.writeFileSync(journal, spoil(fs.readFileSync(journal, 'utf8')));
      const [recovery] = await t.ledger.recover();
      assert.deepEqual([recovery.outcome, t.tree(), t.journals()], ['damaged', found, [journal]]);
      await assert.rejects(undo(t), name.includes('newer') ? /Update Reins/ : /damaged/);
      await t.ledger.resolve(recovery.id, 'keep');
      assert.deepEqual([await recover(t), t.tree()], [[], found]);
    });
  }

  for (const version of [1, 2]) {
    it(`reads a journal of version ${version}`, async () => {
      const t = await halfApplied();
      const [journal] = t.journals();
      fs.copyFileSync(join(__dirname, `../../fixtures/journal-v${version}.jsonl`), journal);
      assert.deepEqual([await recover(t), t.tree()], [['rolled_back'], BEFORE]);
    });
  }
});

describe('any change set, cut off anywhere', () => {
  const content = fc.option(fc.string({ unit: 'binary', maxLength: 8 }), { freq: 3 });
  const pairs = fc.dictionary(fc.constantFrom('a', 'b', 'd/c', 'd/e/f'), fc.tuple(content, content));
  const sets = pairs
    .map((files) => Object.entries(files).filter(([, [before, after]]) => before !== after))
    .filter((files) => files.length > 0);

  function property(name: string, check: (run: Awaited<ReturnType<typeof cutOff>>) => Promise<void> | void) {
    it(name, () =>
      fc.assert(
        fc.asyncProperty(sets, fc.noBias(fc.nat(130)), async (files, at) => check(await cutOff(files, at))),
        { seed: 7, numRuns: 60 },
      ),
    );
  }

  async function cutOff(files: [string, [string | null, string | null]][], at: number) {
    const side = (index: number) =>
      Object.fromEntries(
        files.flatMap(([path, pair]) => (pair[index] === null ? [] : [[path, pair[index]]])),
      );
    const t = await ledgerBench(side(0));
    const changes = files.map(([path, [before, after]]) => change(path, before, after));
    const { steps } = await withFault('crash', at, () => t.ledger.apply(changes, OWNER));
    const now = () =>
      Object.fromEntries(files.flatMap(([path]) => (t.exists(path) ? [[path, t.read(path)]] : [])));
    return {
      t,
      steps: steps.slice(0, at),
      before: side(0),
      after: side(1),
      paths: files.map(([path]) => path),
      now,
    };
  }

  property(
    'touches the workspace only once its intent is synced and in place (promise 7)',
    ({ t, steps }) => {
      const first = steps.findIndex(
        (step) => step.includes(t.root) && !/^(lstat|readFile|access)/.test(step),
      );
      if (first >= 0)
        assert.match(steps.slice(0, first).join('\n'), /^sync .*partial\nrename [^]*^sync .*writing$/m);
    },
  );

  property('is all or nothing after recovery (promise 8)', async ({ t, before, after, now }) => {
    const outcomes = await recover(t);
    assert.deepEqual(now(), outcomes.includes('unverified') ? after : before);
  });

  property('never costs work done since, in recovery or undo (promise 9)', async ({ t, paths: [path] }) => {
    t.write(path, 'newer work, by a person');
    await t.ledger.recover();
    await undo(t).catch(failsWith('conflict'));
    assert.equal(t.read(path), 'newer work, by a person');
  });

  property('is never written further by recovery (promise 10)', async ({ t, before, paths, now }) => {
    const unwritten = paths.filter((path) => now()[path] === before[path]);
    await t.ledger.recover();
    for (const path of unwritten) assert.equal(now()[path], before[path]);
  });
});

import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { thenDie, withFault, type Fault } from '../../support/faults';
import {
  AFTER,
  BEFORE,
  CHANGES,
  halfApplied,
  ledgerBench,
  OWNER,
  treeOf,
  type LedgerBench,
} from '../../support/ledger';

type Run = Awaited<ReturnType<typeof withFault>>;

interface Scenario {
  prepare(): Promise<LedgerBench>;
  work(t: LedgerBench): Promise<unknown>;
  /** The files when the work fails with a full rollback, and when it succeeds. */
  failed?: object;
  succeeded: object;
  finish(t: LedgerBench): Promise<void>;
}

async function applied() {
  const t = await ledgerBench();
  await thenDie(() => t.ledger.apply(CHANGES, OWNER));
  return t;
}

/** Recovery leaves one of the two whole states, and the ledger knows which. */
async function recoversWhole(t: LedgerBench, undone: string) {
  const outcomes = (await t.ledger.recover()).map(({ outcome }) => outcome);
  assert.ok(!outcomes.includes('unknown') && !outcomes.includes('damaged'), outcomes.join());
  const isApplied = isDeepStrictEqual(t.tree(), AFTER);
  if (!isApplied) assert.deepEqual(t.tree(), BEFORE);
  const [state = 'dropped'] = await t.states();
  assert.equal(state, isApplied ? 'applied' : undone);
  assert.deepEqual(await t.ledger.recover(), []);
  assert.deepEqual(
    Object.keys(treeOf(t.stateDir)).filter((path) => /^journal.*\.partial$/.test(path)),
    [],
  );
}

const SCENARIOS: Record<string, Scenario> = {
  apply: {
    prepare: ledgerBench,
    work: (t) => t.ledger.apply(CHANGES, OWNER),
    failed: BEFORE,
    succeeded: AFTER,
    finish: (t) => recoversWhole(t, 'dropped'),
  },
  undo: {
    prepare: applied,
    work: (t) => t.ledger.revert(OWNER.session, OWNER.task),
    failed: AFTER,
    succeeded: BEFORE,
    finish: (t) => recoversWhole(t, 'reverted'),
  },
  'undo, followed by another without recovery': {
    prepare: applied,
    work: (t) => t.ledger.revert(OWNER.session, OWNER.task),
    failed: AFTER,
    succeeded: BEFORE,
    async finish(t) {
      await t.ledger.revert(OWNER.session, OWNER.task);
      assert.deepEqual([t.tree(), await t.states()], [BEFORE, ['reverted']]);
    },
  },
  recovery: {
    prepare: halfApplied,
    work: (t) => t.ledger.recover(),
    succeeded: BEFORE,
    async finish(t) {
      await recoversWhole(t, 'dropped');
      assert.deepEqual(t.tree(), BEFORE);
    },
  },
};

function assertTruthful({ error }: Run, scenario: Scenario, fault: Fault, t: LedgerBench) {
  if (fault === 'crash') return;
  if (!error) return assert.deepEqual(t.tree(), scenario.succeeded);
  if (!scenario.failed) return;
  const stuck = fault === 'full' && error.failure?.code === 'apply_stuck';
  if (!stuck) assert.deepEqual([error.failure?.code, t.tree()], ['apply_failed', scenario.failed]);
}

function assertReachedWorkspace({ steps, error }: Run, t: LedgerBench) {
  assert.ifError(error);
  assert.ok(steps.some((step) => step.startsWith(`rename ${t.root}`)));
}

describe('a fault at any I/O step', function () {
  this.timeout(180_000);
  for (const [name, scenario] of Object.entries(SCENARIOS)) {
    for (const fault of ['error', 'full', 'crash'] as const) {
      it(`of ${name} loses nothing and leaves no set half applied: ${fault}`, async () => {
        for (let at = 0; ; at++) {
          const t = await scenario.prepare();
          const run = await withFault(fault, at, () => scenario.work(t));
          if (at >= run.steps.length) return assertReachedWorkspace(run, t);
          // Removing an emptied folder is a courtesy: failing at it fails nothing.
          const courtesy = fault !== 'crash' && /^(realpath|rmdir) .*project/.test(run.steps[at]);
          if (courtesy && !t.exists('new/deep/b.txt'))
            rmSync(t.path('new'), { recursive: true, force: true });
          const { error } = await withFault('error', Infinity, () => {
            assertTruthful(run, scenario, fault, t);
            return scenario.finish(t);
          });
          if (error) throw new Error(`At ${run.steps[at]}: ${error.message}`, { cause: error });
        }
      });
    }
  }
});

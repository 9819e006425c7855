/** ACLs, extended attributes and the owner belong to the inode, so these tests follow the inode by a second name. */
import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { linkCautions } from '../../../core/changes/ledger/links';
import { change } from '../../support/edits';
import { thenDie, withFault } from '../../support/faults';
import { crashedAt, ledgerBench, OWNER, type LedgerBench } from '../../support/ledger';

const move = (from: string, to: string, before: string, after = before) => [
  change(from, before, null),
  change(to, null, after, { movedFrom: from }),
];
const CHANGES = [change('a', 'one', 'longer'), ...move('b', 'c', 'two', 'moved')];
const BEFORE = { a: 'one', 'a.link': 'one', b: 'two', 'b.link': 'two' };
const AFTER = { a: 'longer', 'a.link': 'longer', c: 'moved', 'b.link': 'moved' };

async function linked() {
  const t = await ledgerBench({ a: 'one', b: 'two' });
  for (const path of ['a', 'b']) fs.linkSync(t.path(path), t.path(`${path}.link`));
  return t;
}

function assertLinked(t: LedgerBench, tree: Record<string, string>) {
  const inodes = (...paths: string[]) => paths.map((path) => fs.statSync(t.path(path)).ino);
  assert.deepEqual(t.tree(), tree);
  assert.deepEqual(inodes('a', 'b' in tree ? 'b' : 'c'), inodes('a.link', 'b.link'));
}

describe("a file's inode", () => {
  it('stays through an edit, a move and their undo', async () => {
    const t = await linked();
    await t.ledger.apply(CHANGES, OWNER);
    assertLinked(t, AFTER);
    await t.ledger.apply(move('c', 'deep/d', 'moved'), OWNER);
    assert.equal(fs.statSync(t.path('deep/d')).nlink, 2);
    await t.ledger.revert(OWNER.session, OWNER.task);
    assertLinked(t, BEFORE);
  });

  it('goes to one of two names that are given different bytes', async () => {
    const t = await linked();
    await t.ledger.apply([change('a', 'one', 'left'), change('a.link', 'one', 'right')], OWNER);
    assert.deepEqual(t.tree(), { ...BEFORE, a: 'left', 'a.link': 'right' });
  });

  it('is not written to when one of its names is deleted', async () => {
    const t = await linked();
    await t.ledger.apply([change('a', 'one', null)], OWNER);
    assert.deepEqual(t.tree(), { 'a.link': 'one', b: 'two', 'b.link': 'two' });
  });

  it('keeps what was written through another name after a crash', async () => {
    const t = await crashedAt(/^unlink .*b$/, linked, ({ ledger }) => ledger.apply(CHANGES, OWNER));
    fs.writeFileSync(t.path('a.link'), 'mine');
    await t.ledger.recover();
    assert.deepEqual(t.tree(), { ...BEFORE, 'a.link': 'mine' });
  });

  it('is gone after a deletion, but undo gives the file its owner again', async () => {
    const t = await ledgerBench({ a: 'one' });
    if (process.getuid?.() === 0) fs.chownSync(t.path('a'), 1234, 4321);
    const owner = () => (({ uid, gid }) => ({ uid, gid }))(fs.statSync(t.path('a')));
    const before = owner();
    await t.ledger.apply([change('a', 'one', null)], OWNER);
    await t.ledger.revert(OWNER.session, OWNER.task);
    assert.deepEqual(owner(), before);
  });

  it('is named before a write that its other links will show', async () => {
    const t = await linked();
    assert.deepEqual(await linkCautions(t.root, CHANGES), [
      'a has another hard link, which will change with it.',
      'b has another hard link, which will change with it.',
    ]);
    const harmless = [change('a', 'one', null), ...move('b', 'c', 'two'), change('new', null, '')];
    assert.deepEqual(await linkCautions(t.root, harmless), []);
  });

  for (const step of ['apply', 'undo'] as const) {
    for (const fault of ['error', 'full', 'crash'] as const) {
      it(`outlasts a fault at any step of ${step}: ${fault}`, async function () {
        this.timeout(180_000);
        const apply = (t: LedgerBench) => t.ledger.apply(CHANGES, OWNER);
        const work =
          step === 'apply' ? apply : (t: LedgerBench) => t.ledger.revert(OWNER.session, OWNER.task);
        const attempt = async (at: number) => {
          const t = await linked();
          if (step === 'undo') await thenDie(() => apply(t));
          return { t, ...(await withFault(fault, at, () => work(t))) };
        };
        const { steps } = await attempt(Infinity);
        const first = steps.findIndex((each) => each.startsWith('link '));
        assert.ok(first > 0);
        for (let at = first; at < steps.length; at++) {
          if (/^(?:lstat|readFile|realpath) /.test(steps[at])) continue;
          const { t } = await attempt(at);
          const { error } = await withFault('error', Infinity, async () => {
            await t.ledger.recover();
            assertLinked(t, isDeepStrictEqual(t.tree(), AFTER) ? AFTER : BEFORE);
          });
          if (error) throw new Error(`At ${steps[at]}: ${error.message}`, { cause: error });
        }
      });
    }
  }
});

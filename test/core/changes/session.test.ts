import assert from 'node:assert/strict';
import { calling, patch, type Scripted, useScripts } from '../../support/scripted';
import { tempWorkspace } from '../../support/temp-workspace';

const TEXT = `first\n${'-\n'.repeat(12)}last\n`;
const EDITS = calling(patch('a.txt', 'first', 'FIRST'), patch('a.txt', 'last', 'LAST'));

describe('a change within a session', () => {
  let buffers: Map<string, string>;
  const open = useScripts(async (files) => {
    const workspace = await tempWorkspace(files);
    ({ buffers } = workspace);
    return workspace;
  });
  const hunksOf = async (t: Scripted) => (await t.asking()).review!.files[0].hunks.map(({ id }) => id);

  it('keeps a hunk rejected when lines are added above it', async () => {
    const t = await open({ mode: 'build', files: { 'a.txt': TEXT }, replies: [EDITS] });
    await t.ask();
    await t.go({ type: 'review.judge', hunks: [(await hunksOf(t))[1]], verdict: 'rejected' });
    const mine = TEXT.replace('-\n-\n', '-\n-\nmine\n');
    t.write('a.txt', mine);
    await t.go({ type: 'review.refresh' });
    await t.approve();
    assert.equal(t.read('a.txt'), mine.replace('first', 'FIRST'));
  });

  for (const [verdict, status] of [
    ['accepted', 'needs_approval'],
    ['rejected', 'failed'],
  ] as const) {
    it(`saves no buffer unasked when all its hunks are ${verdict}`, async () => {
      const t = await open({ mode: 'build', files: { 'a.txt': TEXT }, replies: [EDITS] });
      buffers.set('a.txt', `mine\n${TEXT}`);
      await t.ask();
      const result = await t.go({ type: 'review.judge', hunks: await hunksOf(t), verdict });
      assert.deepEqual([result.status, t.read('a.txt')], [status, TEXT]);
    });
  }

  it("shows the model a check's paths relative to the workspace", async () => {
    const t = await open({
      mode: 'debug',
      files: { 'fail.mjs': 'console.log(`at ${import.meta.url} and ${process.argv[1]}`); process.exit(1);' },
      environment: { checks: { test: 'node fail.mjs' } },
      replies: [calling({ name: 'run_verification', arguments: { check: 'test' } })],
    });
    await t.askYes();
    assert.match(t.sent(), /at fail\.mjs and fail\.mjs/);
  });
});

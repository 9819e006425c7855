import assert from 'node:assert/strict';
import { withPage } from './fixture';
import type { WebviewPage } from './page';
import { sampleResult, sampleStatus } from './samples';

describe('the chat', () => {
  let view: WebviewPage;
  withPage((opened) => (view = opened));

  const field = () => view.page.getByRole('textbox', { name: 'Message' });
  const commands = async () => (await view.posted('command')).map(({ command }) => command);
  const requesting = sampleStatus({ phase: 'requesting', actions: ['stop', 'retry'] });
  const stream = (text, heardAt = Date.now()) =>
    view.push({
      type: 'state',
      status: requesting,
      activity: { startedAt: heardAt, heardAt, blocks: [{ kind: 'text', text }] },
    });
  const asking = (question, review?) =>
    sampleStatus({ phase: 'deciding', actions: ['stop'], asking: { call: 'c', question, review } });
  const check = {
    kind: 'check',
    name: 'test',
    command: 'npm test',
    cwd: '.',
    fingerprint: 'f',
    cautions: [],
  };

  it('names the model and its size before any download', async () => {
    await view.show({ setup: { kind: 'offer', model: 'Small 4B', source: 'the hub', bytes: 2.7e9 } });
    await view.page.getByText('Small 4B').waitFor();
    await view.button('Download (2.7 GB)').click();
    assert.equal((await view.posted('setup.download')).length, 1);
  });

  it('completes a slash command and its argument, then sends it', async () => {
    await view.show({});
    await field().pressSequentially('/mo\nb\n\n');
    assert.deepEqual(await view.posted('submit'), [
      { type: 'submit', text: '/mode build', interrupt: false },
    ]);
  });

  it('attaches the file picked for a mention, and ignores the answer to an older query', async () => {
    await view.show({});
    await field().fill('read @ma');
    await view.push({ type: 'mentions', query: 'ma', paths: ['main.ts', 'src/map.ts'] });
    await view.push({ type: 'mentions', query: 'm', paths: ['more.ts'] });
    await field().press('ArrowDown');
    await field().press('Tab');
    assert.equal(await field().inputValue(), 'read @src/map.ts ');
    assert.deepEqual(await view.posted('attach'), [
      { type: 'attach', mention: { kind: 'file', path: 'src/map.ts' } },
    ]);
  });

  it('puts a refused message back, above what was typed since', async () => {
    await view.show({});
    await field().fill('second');
    await view.push({ type: 'draft', text: 'first' });
    assert.equal(await field().inputValue(), 'first\nsecond');
  });

  it('offers Retry only after a long silence', async () => {
    await stream('So');
    assert.equal(await view.button('Retry').count(), 0);
    await stream('So', Date.now() - 90_000);
    await view.page.getByText(/Nothing from the server for 1 min \d+ s/).waitFor();
    await view.button('Retry').click();
    assert.deepEqual(await commands(), [{ type: 'retry' }]);
  });

  it('follows a reply until the user scrolls up, and comes back to that place', async () => {
    const list = view.page.locator('.conversation');
    const lines = (count) => 'A line.\n\n'.repeat(count);
    await stream(lines(100));
    assert.ok(
      await list.evaluate((e) => e.scrollTop > 0 && e.scrollHeight - e.scrollTop - e.clientHeight < 2),
    );

    await list.evaluate((e) => e.scrollTo(0, 300));
    await stream(lines(200));
    assert.equal(await list.evaluate((e) => e.scrollTop), 300);

    await view.page.reload();
    await stream(lines(200));
    assert.equal(await list.evaluate((e) => e.scrollTop), 300);
  });

  it('opens a long session on its last rows', async () => {
    await view.show({
      rows: Array.from({ length: 450 }, (_, n) => ({ id: `${n}`, kind: 'user', text: `${n}` })),
    });
    assert.equal(await view.page.getByRole('article').count(), 250);
    await view.button('Show earlier (200 rows)').click();
    assert.equal(await view.page.getByRole('article').count(), 450);
  });

  it('does not call a change checked unless it was', async () => {
    await view.show({ rows: [{ id: 'r', kind: 'result', result: sampleResult({ changed: ['a.ts'] }) }] });
    assert.match(await view.page.getByRole('region', { name: 'Result' }).innerText(), /Done, not checked/);
  });

  it('leaves the focus where it is when an approval comes, so Enter approves nothing', async () => {
    await view.show({});
    await field().fill('wait');
    await view.show({ status: asking(check) });
    await view.page.keyboard.press('Enter');
    assert.deepEqual(await commands(), []);
    assert.equal((await view.posted('submit')).length, 1);
  });

  it('takes a double click as one approval', async () => {
    await view.show({ status: asking(check) });
    await view.button('Allow for this task').dblclick();
    assert.deepEqual(await commands(), [{ type: 'approve', fingerprint: 'f', standing: true }]);
  });

  it('rejects a hunk with its reason, and says when accepting will save', async () => {
    const hunks = ['h1', 'h2'].map((id) => ({ id, oldStart: 1, newStart: 1, lines: ['-a', '+b'] }));
    const review = { verdicts: {}, files: [{ path: 'a.ts', kind: 'changed', before: '', after: '', hunks }] };
    await view.show({
      status: asking(
        { kind: 'review', fingerprint: 'f', cautions: [], unsaved: ['a.ts'], tests: [] },
        review,
      ),
    });
    await view.page.getByLabel('Reason for rejecting').fill('Keep it');
    await view.button('Reject hunk 2 of a.ts').click();
    await view.button('Save and apply').click();
    assert.deepEqual(await commands(), [
      { type: 'review.judge', hunks: ['h2'], verdict: 'rejected', reason: 'Keep it' },
      { type: 'approve', fingerprint: 'f' },
    ]);
  });
});

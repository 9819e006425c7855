import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { useScripts } from '../../support/scripted';

describe('a session log of format 1', () => {
  const start = useScripts();

  it('opens whole, and goes on from its Ready', async () => {
    const t = await start({ files: { 'sum.js': 'function sum(a, b) {\n  return a + b;\n}\n' } });
    const folder = join(t.environment.stateDir, 'sessions', 'fixture');
    fs.mkdirSync(folder);
    fs.copyFileSync(join(__dirname, '../../fixtures/session-v1.jsonl'), join(folder, 'log.jsonl'));
    const session = await t.store.open('fixture');

    const { title, phase, calls, settings } = await session.status();
    assert.deepEqual(
      [title, phase, calls[0].name, settings.mode],
      ['A fixture', 'ready', 'search_text', 'ask'],
    );
    const first = session.transcript().find((row) => row.kind === 'result')?.result;
    assert.deepEqual([first?.answer, first?.changed, first?.verified], ['It adds now.', ['sum.js'], true]);

    await session.run();
    await session.close();
    assert.equal(session.outcome().status, 'done');
    assert.match(
      t.sent(),
      /Make sum add[^]*Elided: sum\.js[^]*Where is sum used\?[^]*sum\.js:1[^]*Tests too\./,
    );
  });
});

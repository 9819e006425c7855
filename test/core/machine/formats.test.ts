import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { hashOf } from '../../../core/workspace/text';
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

describe('a session of format 2', () => {
  const start = useScripts();
  const FIXTURE = join(__dirname, '../../fixtures/format-2');

  async function stored() {
    const t = await start({ files: { 'sum.js': 'function sum(a, b) {\n  return a + b;\n}\n' } });
    const { stateDir, host } = t.environment;
    const log = fs.readFileSync(join(FIXTURE, 'log.jsonl'), 'utf8');
    const { id } = JSON.parse(log.split('\n')[1]);
    const journal = join(stateDir, 'journal', hashOf(Buffer.from(host.root)).slice(0, 16));
    fs.cpSync(join(FIXTURE, 'contents'), join(stateDir, 'contents'), { recursive: true });
    fs.cpSync(join(FIXTURE, 'journal'), journal, { recursive: true });
    fs.mkdirSync(join(stateDir, 'sessions', id));
    fs.writeFileSync(
      join(stateDir, 'sessions', id, 'log.jsonl'),
      log.replace('"/project"', () => JSON.stringify(host.root)),
    );
    return { ...t, session: await t.store.open(id) };
  }

  it('opens whole, and goes on from its review', async () => {
    const { session, read } = await stored();
    const [asked, thanked, built] = session
      .transcript()
      .flatMap((row) => (row.kind === 'result' ? row.result : []));
    assert.deepEqual([asked.unknown, thanked.status, built.changed], [['addAll'], 'done', ['sum.js']]);
    assert.match(await session.nextRequest(), /Summary of earlier/);

    const { fingerprint } = (await session.status()).asking.question;
    await session.send({ type: 'approve', fingerprint });
    await session.run();
    await session.close();
    assert.equal(read('notes.md'), '# Notes\n');
  });

  it('undoes', async () => {
    const { session, read } = await stored();
    await session.send({ type: 'changes.undo' });
    await session.close();
    assert.equal(read('sum.js'), 'function sum(a, b) {\n  return a - b;\n}\n');
  });
});

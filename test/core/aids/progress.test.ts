import assert from 'node:assert/strict';
import { type Action, echoOf, idleTurns, withoutLoop } from '../../../core/aids/progress';
import { call, calling, patch, read, type Script, useScripts } from '../../support/scripted';

const files = { 'a.txt': 'alpha\n', 'b.txt': 'beta\n' };
const A = calling(read('a.txt'));
const B = calling(read('b.txt'));
const nudges = (text: string) => text.match(/You repeated/g)?.length ?? 0;

describe('a model that gets nowhere', () => {
  const open = useScripts();
  const cycling = async (turns: NonNullable<Script['replies']>, script: Script = {}) =>
    open({ files, mode: 'build', replies: Array(8).fill(turns).flat(), ...script });

  const STUCK: [string, NonNullable<Script['replies']>, number, RegExp][] = [
    ['a repeat', [A], 4, /repeating read_file a\.txt/],
    ['a failing repeat', [calling(patch('a.txt', 'gamma', 'delta'))], 4, /repeating apply_patch a\.txt/],
    ['a malformed repeat', [{ calls: [{ name: 'read_file', arguments: '{"pa' }] }], 4, /a malformed call/],
    ['a cycle', [A, B], 5, /cycle \(read_file a\.txt, read_file b\.txt\)/],
    [
      'an edit and its undoing',
      [calling(patch('a.txt', 'alpha', 'omega')), calling(patch('a.txt', 'omega', 'alpha'))],
      5,
      /apply_patch a\.txt/,
    ],
  ];
  for (const [what, replies, requests, reason] of STUCK) {
    it(`is nudged once and then stopped, for ${what}`, async () => {
      const t = await cycling(replies);
      const { status, failure, turns } = await t.ask();
      assert.deepEqual([status, failure?.code, turns, nudges(t.sent())], ['escalated', 'stuck', requests, 1]);
      assert.match(failure!.cause, reason);
    });
  }

  it('is stopped for a check that it runs again and again, whatever time that reports', async () => {
    const environment = { checks: { test: 'node -p "Date.now()"' } };
    const t = await cycling([calling(call('run_verification', { check: 'test' }))], { environment });
    assert.equal((await t.askYes()).failure?.code, 'stuck');
  });

  it('is stopped for a repeat whose older results have made room for the newer', async () => {
    const lines = Array.from(
      { length: 150 },
      (_, n) => `const filler${n} = ${n}; // some words to fill the line`,
    );
    const t = await cycling([A], {
      files: { 'a.txt': lines.join('\n') },
      mode: 'ask',
      model: { window: 8192 },
    });
    const { failure, turns } = await t.ask();
    assert.deepEqual([failure?.code, turns], ['stuck', 4]);
    assert.ok(t.session.state.items.some(({ kind, state }) => kind === 'tool_result' && state === 'elided'));
  });

  it('is stopped for two commands in turn', () => {
    const turns = [...'ababab'].map((key) => [{ key, kind: 'act' as const, stands: true }]);
    assert.equal(idleTurns(turns), 3);
  });

  it('is cut short, and asked anew, if it is weak and copies the question', async () => {
    const prompt = `What is a ${Array.from({ length: 60 }, (_, n) => `thing${n}`).join(' ')}?`;
    const t = await open({ model: { help: 'guided' }, replies: [prompt, 'A thing.'] });
    assert.equal((await t.ask(prompt)).answer, 'A thing.');
    assert.deepEqual(
      t.server.requests[1].body.messages.map(({ role }) => role),
      ['system', 'user'],
    );
    assert.match(t.sent(), /In one or two sentences: What is/);
  });

  it('gets more turns when the user says so', async () => {
    const t = await open({ files, replies: [A, A, A, A, B, 'Beta.'] });
    await t.ask();
    assert.equal((await t.go({ type: 'continue' })).status, 'done');
  });

  it('repeats nothing if it has edited in between', async () => {
    const edits = [1, 2, 3].flatMap((n) => [calling(patch('b.txt', 'beta', `beta${n}`)), A]);
    const t = await open({ files, mode: 'build', replies: [A, ...edits] });
    assert.deepEqual([(await t.askYes()).status, nudges(t.sent())], ['done', 0]);
  });

  it('repeats nothing if the earlier result is no longer sent, or its file has changed', async () => {
    const t = await open({ files, replies: [A, A, A] });
    await t.toReady();
    const toNextReady = async () => {
      await t.session.step();
      await t.session.run({ stopAtReady: true });
    };
    await toNextReady();
    await t.session.send({ type: 'amend', op: 'elide', items: [t.item('tool_result').id] });
    await toNextReady();
    t.write('a.txt', 'other\n');
    await t.session.run();
    assert.deepEqual([t.server.requests.length, nudges(t.sent())], [4, 0]);
  });

  for (const help of ['guided', 'standard'] as const) {
    const LOOP = 'It is read once. '.repeat(400);

    it(`is asked again for text that loops, and then stopped (${help})`, async () => {
      const t = await open({ model: { help }, replies: [LOOP, 'Once.', LOOP, LOOP] });
      const first = await t.ask('Hello');
      assert.deepEqual([first.status, first.answer], ['done', 'Once.']);
      const { failure, turns, answer } = await t.ask('Hello');
      assert.deepEqual([failure?.code, turns, answer.trim()], ['stuck', 2, 'It is read once.']);
    });
  }
});

describe('idle turns', () => {
  const look = (key: string, rest: Partial<Action> = {}): Action => ({
    key,
    kind: 'look',
    stands: true,
    ...rest,
  });
  const edit = (key: string) => look(key, { kind: 'edit' });
  const act = (key: string) => look(key, { kind: 'act' });
  const [a, b] = [look('a'), look('b')];

  const CASES: [string, Action[][], number][] = [
    ['no turn', [], 0],
    ['new calls', [[a], [b]], 0],
    ['repeats', [[a], [a], [a]], 2],
    ['a new call after repeats', [[a], [a], [b]], 0],
    ['a repeat beside a new call', [[a], [a, b]], 0],
    ['a repeat after an edit', [[a], [edit('e')], [a]], 0],
    ['a repeat after a new command', [[a], [act('x')], [a]], 0],
    ['an edit that is made again', [[edit('e')], [edit('f')], [edit('e')]], 1],
    ['a repeat of what is no longer sent', [[look('a', { stands: false })], [a]], 0],
    ['a repeat that displaced its own result', [[look('a', { stands: false, displaced: true })], [a]], 1],
  ];
  for (const [what, turns, idle] of CASES) {
    it(`are ${idle} for ${what}`, () => assert.equal(idleTurns(turns), idle));
  }
});

describe('a text that runs on', () => {
  const open = useScripts();

  it('is cut after the first round, in any script', () => {
    for (const round of ['and so on, ', '然后再读一次。'])
      assert.equal(withoutLoop(`Start:${round.repeat(40)}`, 200), `Start:${round}`);
  });

  it('is left alone while it is short, has two rounds only, or has moved on', () => {
    const long = Array.from({ length: 60 }, (_, n) => `w${n}`).join(' ');
    for (const text of ['again '.repeat(30), long.repeat(2), `${'again '.repeat(90)}The end.`, ''])
      assert.equal(withoutLoop(text, 200), undefined);
  });

  it('is an echo only if it copies the opening of the message at length', () => {
    const message = Array.from({ length: 60 }, (_, n) => `word${n}`).join(' ');
    assert.equal(echoOf(`\n${message}`, message), message.slice(0, 150));
    for (const text of [message.slice(0, 149), message.slice(6), `So: ${message}`])
      assert.equal(echoOf(text, message), undefined);
  });

  it('may repeat itself in code, if the model is strong', async () => {
    const answer = `\`\`\`js\nconst zeros = [${'0, '.repeat(1500)}];\n\`\`\``;
    const t = await open({ model: { help: 'standard' }, replies: [answer] });
    assert.equal((await t.ask('Hello')).answer, answer);
  });
});

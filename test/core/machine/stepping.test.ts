import assert from 'node:assert/strict';
import { call, calling, read, useScripts } from '../../support/scripted';

const files = { 'a.txt': 'alpha\n', 'b.txt': 'bravo\n' };
const BOTH = calling(read('a.txt'), read('b.txt'));

describe('stepping', () => {
  const start = useScripts();

  it('makes one transition a step', async () => {
    const t = await start({ files, replies: [BOTH] });
    await t.session.send({ type: 'prompt', text: 'Go.' });
    await t.session.settle();
    const phases = [t.session.phase];
    for (let step = 0; step < 3; step++) phases.push(await t.session.step().then(() => t.session.phase));
    assert.deepEqual(phases, ['idle', 'ready', 'idle', 'done']);
  });

  it('marks the results still to come in the preview at Ready', async () => {
    const t = await start({ files, replies: [BOTH] });
    await t.toReady();
    assert.equal((await t.session.nextRequest()).match(/Placeholder/g)?.length, 2);
  });

  it('runs one call out of turn, and leaves the other waiting', async () => {
    const t = await start({ files, replies: [BOTH] });
    const [first, second] = await t.toReady();
    await t.session.send({ type: 'call.release', call: second.id });
    await t.session.settle();
    assert.deepEqual((await t.session.status()).calls, [first]);
    await t.session.run();
    assert.match(t.sent(), /alpha[^]*bravo/);
  });

  it('runs a call as edited, and shows it so in the history', async () => {
    const t = await start({ files, replies: [calling(read('a.txt'))] });
    const [{ id }] = await t.toReady();
    await assert.rejects(t.session.send({ type: 'call.edit', call: id, arguments: { file: 1 } }), /path/);
    await t.go({ type: 'call.edit', call: id, arguments: { path: 'b.txt' } });
    assert.match(t.sent(), /bravo/);
    assert.doesNotMatch(t.server.requests[1].raw, /a\.txt/);
  });

  it('drops a call with a word to the model', async () => {
    const t = await start({ files, replies: [BOTH] });
    const [{ id }] = await t.toReady();
    await t.go({ type: 'call.drop', call: id, reason: 'Not that one.' });
    assert.match(t.sent(), /declined this call\. Not that one\.[^]*bravo/);
    assert.doesNotMatch(t.sent(), /alpha/);
  });

  it('asks again with the same request', async () => {
    const t = await start({ files, replies: [{ text: 'Let me look.', ...BOTH }] });
    await t.toReady();
    await t.go({ type: 'retry' });
    assert.equal(t.server.requests[1].raw, t.server.requests[0].raw);
  });

  it('queues a message typed during a request for the next one', async () => {
    const t = await start({ replies: [{ text: 'First.', hold: 'end' }, 'Second.'] });
    const asked = t.ask();
    await t.server.received();
    await t.session.send({ type: 'prompt', text: 'Also this.' });
    assert.deepEqual((await t.session.status()).queued, ['Also this.']);
    t.server.release();
    assert.equal((await asked).answer, 'Second.');
    assert.match(t.sent(), /First\.\nAlso this\.$/);
  });

  it('sends what was attached during a request after the reply that never saw it', async () => {
    const t = await start({ files, replies: [{ text: 'First.', hold: 'end' }] });
    const asked = t.ask('Go.');
    await t.server.received();
    await t.session.send({ type: 'attach', attachment: { kind: 'file', path: 'a.txt' } });
    t.server.release();
    await asked;
    await t.ask();
    assert.match(t.sent(), /Go\.\nFirst\.\na\.txt/);
  });

  it('interrupts a request with a message', async () => {
    const t = await start({ replies: [{ hold: 'start' }, 'Second.'] });
    await t.session.send({ type: 'prompt', text: 'Go.' });
    void t.session.run();
    await t.server.received();
    assert.equal((await t.go({ type: 'prompt', text: 'No, this.', interrupt: true })).answer, 'Second.');
  });

  it('stops offering a dropped tool, refuses a call to it, and offers it again as before', async () => {
    const t = await start({ files, replies: ['Hi.', calling(call('search_text', { query: 'alpha' }))] });
    await t.ask();
    await t.session.send({ type: 'tool.drop', name: 'search_text' });
    await t.ask();
    assert.deepEqual(t.offered(), ['read_file', 'list_directory', 'find_files']);
    assert.match(t.sent(), /dropped the tool search_text/);
    await t.session.send({ type: 'tool.restore', name: 'search_text' });
    await t.ask();
    assert.deepEqual(t.server.requests.at(-1)!.body.tools, t.server.requests[0].body.tools);
  });

  it('does not wait for a model to load when it was stopped as the request began', async () => {
    const t = await start({ environment: { endpointFor: () => new Promise(() => undefined) } });
    let stopping: Promise<void> | undefined;
    t.session.subscribe(() => {
      if (t.session.phase === 'requesting') stopping ??= t.session.send({ type: 'cancel' });
    });
    await t.session.send({ type: 'prompt', text: 'Go.' });
    await t.session.run();
    await stopping;
    assert.equal(t.session.outcome().failure?.code, 'cancelled');
  });
});

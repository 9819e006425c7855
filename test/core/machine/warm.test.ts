import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { setImmediate as tick } from 'node:timers/promises';
import { useScripts } from '../../support/scripted';
import { useServers } from '../gateway/helpers';

const NOTE = { type: 'attach', attachment: { kind: 'text', label: 'note', content: 'Attached words.' } };

describe('warming', () => {
  const open = useScripts();
  const start = useServers();

  /** Counts the attempts, each of which first asks for the endpoint. */
  async function watched(model = {}, options = {}) {
    const server = (await start(options)).always('Hello.');
    const seen = { attempts: 0 };
    const endpointFor = async () => (seen.attempts++, server.endpoint);
    const t = await open({ model, environment: { endpointFor } });
    const warm = async () => {
      const before = seen.attempts;
      t.session.warm();
      await tick();
      return seen.attempts > before;
    };
    return { t, server, warm };
  }

  it('sends the start of the next request once, and records nothing', async () => {
    const { t, server, warm } = await watched();
    const log = readFileSync(t.log(), 'utf8');
    assert.deepEqual([await warm(), await warm()], [true, false]);
    const { body, closed } = await server.warmed();
    await closed;
    assert.equal(await warm(), false);
    assert.equal(readFileSync(t.log(), 'utf8'), log);

    await t.ask('Hello');
    const real = server.requests[0].body;
    assert.deepEqual([body.messages[0], body.tools], [real.messages[0], real.tools]);
    assert.deepEqual(body.messages.slice(1), [{ role: 'user', content: '.' }]);
  });

  it('goes again when the start has changed', async () => {
    const { t, server, warm } = await watched();
    await warm();
    await server.warmed();
    await t.session.send(NOTE);
    assert.equal(await warm(), true);
    assert.match((await server.warmed(2)).raw, /Attached words/);
  });

  for (const [what, act] of [
    ['a real request', (t) => t.ask('Hello')],
    ['closing the session', (t) => t.session.close()],
  ]) {
    it(`is cancelled by ${what}`, async () => {
      const { t, server, warm } = await watched({}, { holdWarmUps: true });
      await warm();
      const { closed } = await server.warmed();
      await act(t);
      await closed;
    });
  }

  it('does nothing while a task is open, or once the session is closed', async () => {
    const { t, warm } = await watched();
    await t.session.send({ type: 'prompt', text: 'Hello' });
    assert.equal(await warm(), false);
    await t.session.run();
    await t.session.close();
    assert.equal(await warm(), false);
  });

  for (const model of [
    { server: { kind: 'vllm', baseUrl: 'https://team.invalid/v1' } },
    { cloud: 'https://cloud.invalid' },
  ]) {
    it(`gives another machine nothing before a prompt, and then the prefix alone (${Object.keys(model)})`, async () => {
      const { t, server, warm } = await watched(model);
      assert.equal(await warm(), false);
      await t.ask('Hello');
      await t.session.send(NOTE);
      assert.equal(await warm(), true);
      assert.doesNotMatch((await server.warmed()).raw, /Attached words/);
    });
  }

  it('keeps a failure to itself', async () => {
    const t = await open({ environment: { endpointFor: () => Promise.reject(new Error('No engine.')) } });
    t.session.warm();
    await tick();
    assert.equal(t.session.phase, 'idle');
  });
});

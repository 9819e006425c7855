import assert from 'node:assert/strict';
import { createServer } from 'node:http';
import { resolveModel } from '../../../core/gateway/discovery';
import { calling, read, useScripts } from '../../support/scripted';
import { loadTemplate } from '../../support/templates';

describe('several calls in one reply', () => {
  const start = useScripts();
  const files = { a: 'one\n', b: 'two\n' };
  const both = calling(read('a'), read('b'));
  const shapeOf = ({ body }) =>
    body.messages.slice(2).map(({ role, tool_calls }) => tool_calls?.length ?? role);
  const refusal = (message: string) => ({ status: 500, body: JSON.stringify({ error: { message } }) });

  it('go back as one message, with the results behind it', async () => {
    const s = await start({ files, replies: [both] });
    await s.ask();
    assert.deepEqual(s.server.requests.map(shapeOf), [[], [2, 'tool', 'tool']]);
  });

  it("go singly from the moment that Llama 3.1's template refuses, and the task goes on", async function () {
    this.timeout(120_000);
    const render = await loadTemplate('Llama 3.1');
    const s = await start({ files });
    const llama = (reply) => () => {
      try {
        render(s.server.requests.at(-1).body);
        return reply;
      } catch (error) {
        return refusal(error.message);
      }
    };
    s.server.reply(...[both, 'Refused.', 'Read.', both, 'Read again.'].map(llama));
    await s.ask();
    assert.deepEqual([s.session.result().status, s.session.result().answer], ['done', 'Read.']);
    const singly = [1, 'tool', 1, 'tool'];
    assert.deepEqual(s.server.requests.map(shapeOf), [[], [2, 'tool', 'tool'], singly]);
    await s.reopen();
    await s.ask('Again.');
    assert.equal(s.server.requests.length, 5);
    assert.deepEqual(shapeOf(s.server.requests.at(-1)), [...singly, 'assistant', 'user', ...singly]);
  });

  it('are sent again only once, and not for another refusal', async () => {
    const always = refusal('Only one tool call at a time.');
    for (const [replies, requests] of [
      [[both, always, always], 3],
      [[both, refusal('Crashed')], 2],
    ]) {
      const s = await start({ files, replies });
      await s.ask();
      assert.deepEqual([s.session.result().status, s.server.requests.length], ['failed', requests]);
    }
  });

  it('go singly from the start where the server says so of its template, or the format drops them', async () => {
    for (const [supports_parallel_tool_calls, chat_template, expected] of [
      [false, '', true],
      [true, '', undefined],
      [undefined, '', undefined],
      [undefined, '<|channel|>analysis', true],
    ]) {
      const answer = {
        data: [{ id: 'm', owned_by: 'llamacpp' }],
        default_generation_settings: {},
        chat_template,
        chat_template_caps: { supports_tools: true, supports_parallel_tool_calls },
      };
      const server = createServer((_, response) => response.end(JSON.stringify(answer)));
      await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
      const endpoint = { baseUrl: `http://127.0.0.1:${server.address().port}/v1` };
      const setup = await resolveModel(endpoint, {}).finally(() => server.close());
      assert.equal(setup.singleCalls, expected);
    }
  });
});

import assert from 'node:assert/strict';
import { loadTemplate, TEMPLATE_FILES } from '../../support/templates';
import { requestsOf, STORIES } from './stories';

const SETUPS = [
  [{ protocol: 'native', help: 'standard' }, 'build'],
  [{ protocol: 'native', help: 'guided', keepReasoning: true }, 'debug'],
  [{ protocol: 'text', help: 'standard' }, 'build'],
  [{ protocol: 'text', help: 'guided' }, 'ask'],
  [{ protocol: 'constrained', help: 'standard' }, 'ask'],
];

const [system, user, assistant] = ['system', 'user', 'assistant'].map((role) => ({
  role,
  content: 'Words.',
}));
const result = (id) => ({ role: 'tool', content: 'Words.', tool_call_id: id });
const calls = (...ids) => ({
  ...assistant,
  tool_calls: ids.map((id) => ({ id, type: 'function', function: { name: 'f', arguments: '{}' } })),
});
const [ID, OTHER_ID] = ['call00001', 'call00002'];
const MISTRAL = ['Ministral 3', 'Mistral Nemo'];

/** What llama-server refuses with these templates. If the renderer here did not, it would prove nothing. */
const CONTROLS = [
  ['a well-formed exchange', [user, calls(ID), result(ID), assistant, user], []],
  ['two user messages in a row', [user, user], MISTRAL],
  ['a user message after a tool result', [user, calls(ID), result(ID), user], MISTRAL],
  ['a later system message', [user, assistant, system, user], [...MISTRAL, 'Qwen3.5']],
  ['a short call id', [user, calls('c1'), result('c1')], ['Mistral Nemo']],
  ['two calls in one message', [user, calls(ID, OTHER_ID), result(ID), result(OTHER_ID)], ['Llama 3.1']],
];

describe('real chat templates', () => {
  const templates = new Map();

  before(async function () {
    this.timeout(120_000);
    for (const name of Object.keys(TEMPLATE_FILES)) templates.set(name, await loadTemplate(name));
  });

  /** The templates that refuse a request, or leave out something that the user said, each with its reason. */
  function objections(body) {
    const said = body.messages.filter(({ role }) => role === 'user').map(({ content }) => content.trim());
    return [...templates].flatMap(([name, render]) => {
      try {
        const prompt = render(body);
        return said.every((words) => prompt.includes(words)) ? [] : [[name, 'A user message is missing.']];
      } catch (error) {
        return [[name, error.message]];
      }
    });
  }

  for (const [what, messages, refusers] of CONTROLS) {
    it(`${what} is refused by ${refusers.join(', ') || 'none'}`, () => {
      const names = objections({ messages: [system, ...messages] }).map(([name]) => name);
      assert.deepEqual(names, refusers);
    });
  }

  for (const [model, mode] of SETUPS) {
    describe(`render each request of a ${model.protocol}, ${model.help} session in ${mode}`, () => {
      for (const [what, story] of Object.entries(STORIES)) {
        it(`with ${what}`, async () => {
          const requests = await requestsOf(story, model, mode);
          assert.ok(requests.length >= 2);
          for (const body of requests) {
            const found = objections(body);
            assert.equal(found.length, 0, `${found.join('\n')}\n${JSON.stringify(body.messages, null, 1)}`);
          }
        });
      }
    });
  }
});

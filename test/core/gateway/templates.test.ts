import assert from 'node:assert/strict';
import { loadTemplate, TEMPLATE_FILES } from '../../support/templates';
import { requestsOf, STORIES } from './stories';

const SETUPS = [
  [{ protocol: 'native', help: 'standard' }, 'build'],
  [{ protocol: 'native', help: 'standard', singleCalls: true }, 'ask'],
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
  tool_calls: ids.map((id) => ({ id, type: 'function', function: { name: `f_${id}`, arguments: '{}' } })),
});
const [ID, OTHER_ID] = ['call00001', 'call00002'];
/** The first refuses a second call in a message, and the other drops it. */
const SINGLE_CALLS = ['Llama 3.1', 'gpt-oss'];
const MISTRAL = ['Ministral 3', 'Mistral Nemo'];

/** What llama-server refuses with these templates. If the renderer here did not, it would prove nothing. */
const CONTROLS = [
  ['a well-formed exchange', [user, calls(ID), result(ID), assistant, user], []],
  ['two user messages in a row', [user, user], MISTRAL],
  ['a user message after a tool result', [user, calls(ID), result(ID), user], MISTRAL],
  ['a later system message', [user, assistant, system, user], [...MISTRAL, 'Qwen3.5']],
  ['a short call id', [user, calls('c1'), result('c1')], ['Mistral Nemo']],
  ['two calls in one message', [user, calls(ID, OTHER_ID), result(ID), result(OTHER_ID)], SINGLE_CALLS],
];

describe('real chat templates', () => {
  const templates = new Map();

  before(async function () {
    this.timeout(120_000);
    for (const name of Object.keys(TEMPLATE_FILES)) templates.set(name, await loadTemplate(name));
  });

  /** The templates that refuse a request, or leave out a call or something that the user said, each with its reason. */
  function objections(body) {
    const said = body.messages.filter(({ role }) => role === 'user').map(({ content }) => content.trim());
    const called = body.messages.flatMap(({ tool_calls = [] }) =>
      tool_calls.map((call) => call.function.name),
    );
    return [...templates].flatMap(([name, render]) => {
      try {
        const prompt = render(body);
        const missing = [...said, ...called].find((words) => !prompt.includes(words));
        return missing === undefined ? [] : [[name, `Missing: ${missing}`]];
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
    describe(`render each request of a ${model.protocol}, ${model.help}${model.singleCalls ? ', single-call' : ''} session in ${mode}`, () => {
      for (const [what, story] of Object.entries(STORIES)) {
        it(`with ${what}`, async () => {
          const requests = await requestsOf(story, model, mode);
          assert.ok(requests.length >= 2);
          for (const body of requests) {
            const isJoined =
              !model.singleCalls && body.messages.some(({ tool_calls }) => tool_calls?.length > 1);
            const found = objections(body).filter(([name]) => !(isJoined && SINGLE_CALLS.includes(name)));
            assert.equal(found.length, 0, `${found.join('\n')}\n${JSON.stringify(body.messages, null, 1)}`);
          }
        });
      }
    });
  }
});

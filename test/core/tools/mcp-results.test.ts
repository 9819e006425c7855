import assert from 'node:assert/strict';
import { resultOf, resultSchema } from '../../../core/sources/mcp/result';
import { declaring, useMcp } from '../../support/mcp';

describe("an MCP tool's structured data", () => {
  const textOf = (text: string | undefined, structuredContent: unknown) =>
    resultOf(
      resultSchema.parse({ content: text ? [{ type: 'text', text }] : [], structuredContent }),
      (each) => each,
    ).text;
  const tickets = { tickets: [{ title: 'HERON' }] };

  it('is sent beside a summary', () => {
    assert.equal(textOf('Listed 1 ticket.', tickets), `Listed 1 ticket.\n${JSON.stringify(tickets)}`);
  });

  it('is sent once where the text holds it, in any layout or wrapper', () => {
    const pretty = JSON.stringify(tickets, null, 2);
    assert.equal(textOf(pretty, tickets), pretty);
    assert.equal(textOf(pretty, { result: tickets }), pretty);
    assert.equal(textOf('HERON', { content: 'HERON' }), 'HERON');
    assert.equal(textOf(undefined, tickets), JSON.stringify(tickets));
  });
});

describe('an MCP server that asks for a sandbox', () => {
  const start = useMcp();

  it('is left out, with the reason', async () => {
    const entries = {
      boxed: { command: 'a', sandboxEnabled: true },
      plain: { command: 'a', sandboxEnabled: false },
    };
    const { servers, problems } = await (await start({ files: declaring(entries) })).mcp().list();
    assert.deepEqual(
      servers.map(({ name }) => name),
      ['plain'],
    );
    assert.match(problems.join(), /"boxed".*left out: it asks for a sandbox/);
  });
});

import assert from 'node:assert/strict';
import { admitsIgnorance } from '../../../core/machine/prompts';

describe('an answer given from the excerpts alone', () => {
  it('is sent back if it says that they were not enough', () => {
    for (const answer of [
      'That is not in the excerpts provided.',
      'The provided code does not mention a timeout.',
      "I can't tell from the given snippets.",
      'There is not enough information.',
    ]) {
      assert.ok(admitsIgnorance(answer), answer);
    }
  });

  it('stands if it only has a negative in it, or denies a false premise', () => {
    for (const answer of [
      'If no secret is provided, it throws.',
      'According to the excerpt, null is not allowed.',
      '`sendXml` does not exist: it is not in the excerpts.',
    ]) {
      assert.ok(!admitsIgnorance(answer), answer);
    }
  });
});

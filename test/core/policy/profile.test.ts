import assert from 'node:assert/strict';
import type { Mode } from '../../../core/machine/modes';
import { profileOf } from '../../../core/policy/profile';

describe('the profile of a task', () => {
  const EVIDENCE: [string, Mode, string][] = [
    ['Hi there!', 'ask', 'none'],
    ['Thanks a lot', 'build', 'none'],
    ['What is a closure?', 'ask', 'none'],
    ['How do I reverse a list in Python?', 'debug', 'none'],
    ['What is a route in this project?', 'ask', 'reading'],
    ['Hi, where is the port set?', 'ask', 'reading'],
    ['What does lib/a.js export?', 'ask', 'reading'],
    ['Is Node.js single-threaded?', 'ask', 'claims'],
    ['Wo wird der Port gesetzt?', 'ask', 'claims'],
    ['It crashes on an empty list.', 'debug', 'failure'],
    ['Make the failing test pass.', 'build', 'failure'],
  ];
  for (const [prompt, mode, evidence] of EVIDENCE) {
    it(`needs ${evidence} for "${prompt}"`, () => assert.equal(profileOf(prompt, mode).evidence, evidence));
  }

  it('is inherited by a follow-up, and not by a new question', () => {
    const earlier = ['And why?', 'Where is the port set?'];
    assert.equal(profileOf('Who reads it?', 'ask', earlier).evidence, 'reading');
    assert.equal(profileOf('Is TCP reliable?', 'ask', earlier).evidence, 'claims');
  });

  it('offers the tools that the prompt has a use for, and all if it cannot be read', () => {
    assert.deepEqual(profileOf('Fix the rounding.', 'build').tools, [
      'read_file',
      'search_text',
      'apply_patch',
    ]);
    assert.ok(
      profileOf('Remove the old parser and update its callers.', 'build').tools?.includes('delete_file'),
    );
    assert.equal(profileOf('丸め誤差を直して', 'build').tools, undefined);
  });

  it('tells a request to look something up from a feature', () => {
    const owes = (prompt: string) => profileOf(prompt, 'build').wantsChange;
    for (const prompt of ['Find where the port is set', 'Can you check whether it handles empty input?'])
      assert.ok(!owes(prompt), prompt);
    for (const prompt of [
      'List the users in the sidebar',
      'Check if the file exists before reading it',
      'Find where it is imported and remove it',
    ])
      assert.ok(owes(prompt), prompt);
  });

  it('owes no change for a question asked in BUILD', () => {
    const owes = (prompt: string) => profileOf(prompt, 'build').wantsChange;
    assert.deepEqual(['Where is the port set?', 'Why not add a port?', 'Corrige el redondeo.'].map(owes), [
      false,
      true,
      true,
    ]);
  });
});

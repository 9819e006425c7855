import assert from 'node:assert/strict';
import { amend, type ItemChange, patched, withFollowers } from '../../../core/context/amend';
import { relieve } from '../../../core/context/budget';
import { billOf, uncalibrated } from '../../../core/context/counter';
import { type Draft, type Item, place } from '../../../core/context/item';
import { project } from '../../../core/context/projection';

const PROMPT: Draft = { kind: 'user', source: 'user', label: 'Go', content: 'Go' };
const EXCLUDED = { state: 'excluded', reason: 'no room', decidedBy: 'runtime' } as const;

function exchange(callId: string, content = 'text'): Draft[] {
  const call = JSON.stringify({ name: 'read_file', arguments: { path: callId } });
  return [
    { kind: 'tool_call', source: 'model', label: callId, content: call, metadata: { callId } },
    { kind: 'tool_result', source: 'read_file', label: callId, content, metadata: { callId } },
  ];
}

const statesAfter = (items: Item[], changes: ItemChange[], side: 'before' | 'after') =>
  items.map((item) => patched(item, changes.find(({ id }) => id === item.id)?.[side] ?? {}).state);

describe('undoing an amendment', () => {
  const [call, result] = exchange('a');

  it('brings back the result that an excluded call got since', () => {
    const { changes } = amend(place([call], 0, 1), { actor: 'user', op: 'exclude', ids: ['i1'] });
    const items = place(
      [call, result].map((draft) => ({ ...draft, ...EXCLUDED })),
      0,
      1,
    );
    assert.deepEqual(statesAfter(items, withFollowers(items, changes, 'user', 'before'), 'before'), [
      'active',
      'active',
    ]);
  });

  it('brings back the call of an elided result that the runtime excluded since', () => {
    const { changes } = amend(place([call, result], 0, 1), { actor: 'user', op: 'elide', ids: ['i2'] });
    const items = place(
      [call, result].map((draft) => ({ ...draft, ...EXCLUDED })),
      0,
      1,
    );
    assert.deepEqual(statesAfter(items, withFollowers(items, changes, 'user', 'before'), 'before'), [
      'active',
      'active',
    ]);
  });

  it('takes a later result out with its call on redo', () => {
    const { changes } = amend(place([call], 0, 1), { actor: 'user', op: 'exclude', ids: ['i1'] });
    const items = place([call, result], 0, 1);
    assert.deepEqual(statesAfter(items, withFollowers(items, changes, 'user', 'after'), 'after'), [
      'excluded',
      'excluded',
    ]);
  });
});

describe('a result that the user put back', () => {
  const [call, result] = exchange('a', 'word '.repeat(900));
  const drafts: Draft[] = [
    PROMPT,
    call,
    { ...result, decidedBy: 'user' },
    ...exchange('b', 'word '.repeat(400)),
  ];
  const items = place(drafts, 0, 1);
  const bill = billOf(project(items, { deferTools: false, awaitsReply: true }), uncalibrated(false));
  const stateWith = (room: number) =>
    statesAfter(
      items,
      relieve({
        items,
        amendments: [],
        bill,
        calibration: uncalibrated(false),
        room,
        seen: items.length,
        past: 0,
      }),
      'after',
    )[2];

  it('stays while the request fits with it', () => assert.equal(stateWith(1050), 'active'));
  it('is elided when nothing else makes room', () => assert.equal(stateWith(800), 'elided'));
});

import assert from 'node:assert/strict';
import fc from 'fast-check';
import type { FileChange } from '../../../core/changes/change-set';
import { rebase } from '../../../core/changes/rebase';
import { keepHunks, reviewOf, withText } from '../../../core/changes/review';
import { change, failsWith, stored, textOf } from '../../support/edits';

const MIDDLE = '1\r\n2\n3\r\n4\n5\r\n6\n7\r\n8\n';
const TWO_HUNKS = change('f', `a\n${MIDDLE}z`, `A\n${MIDDLE}Z\r\n`);
const MOVE = [change('old', 'a\n', null), change('new', null, 'a\n', { movedFrom: 'old' })];

const idsOf = async (changes: FileChange[]) =>
  (await reviewOf(changes)).flatMap(({ hunks }) => hunks.map(({ id }) => id));

describe('a review', () => {
  it('shows distant edits as separate hunks, without line ends', async () => {
    const [{ kind, hunks }] = await reviewOf([TWO_HUNKS]);
    assert.equal(kind, 'changed');
    assert.deepEqual(
      hunks.map(({ oldStart, newStart, lines }) => [oldStart, newStart, lines]),
      [
        [1, 1, ['-a', '+A', ' 1', ' 2', ' 3']],
        [7, 7, [' 6', ' 7', ' 8', '-z', '+Z']],
      ],
    );
  });

  it('gives a move, an empty file and a binary file one hunk each', async () => {
    const reviews = await reviewOf([
      ...MOVE,
      change('empty', null, ''),
      change('bin', Buffer.of(0, 1, 2), null),
    ]);
    assert.deepEqual(
      reviews.map(({ path, kind, hunks }) => [path, kind, hunks.length]),
      [
        ['new', 'moved', 1],
        ['empty', 'created', 1],
        ['bin', 'deleted', 1],
      ],
    );
  });

  it('gives another id to other bytes, to another file, and to the same edit further down', async () => {
    const twice = change('f', `a\n${MIDDLE}a\n`, `b\n${MIDDLE}b\n`);
    const ids = await idsOf([twice, change('f', 'a\n', 'b\r\n'), change('g', 'a\n', 'b\n')]);
    assert.equal(new Set(ids).size, 4);
  });

  it('falls back to one hunk for two large files with nothing in common', async () => {
    const file = (word: string) => Array.from({ length: 150_000 }, (_, at) => `${word}${at}\n`).join('');
    assert.equal((await idsOf([change('f', file('a'), file('b'))])).length, 1);
  });
});

describe('keeping hunks', () => {
  it('keeps one hunk and the bytes of the rest', async () => {
    const [first, second] = await idsOf([TWO_HUNKS]);
    const kept = async (...ids: string[]) =>
      (await keepHunks([TWO_HUNKS], new Set(ids))).map(({ after }) => textOf(after));
    assert.deepEqual(await kept(first), [`A\n${MIDDLE}z`]);
    assert.deepEqual(await kept(second), [`a\n${MIDDLE}Z\r\n`]);
    assert.deepEqual(await kept('of other bytes'), []);
  });

  it('keeps both halves of a move or neither', async () => {
    assert.deepEqual(await keepHunks(MOVE, new Set(await idsOf(MOVE))), MOVE);
    assert.deepEqual(await keepHunks(MOVE, new Set()), []);
  });

  it('keeps a legacy encoding when the edit removed its last sign', async () => {
    const latin = (text: string) => Buffer.from(text, 'latin1');
    const edit = change('f', latin(`a\n${MIDDLE}é\n`), `A\n${MIDDLE}e\n`);
    const [first] = await idsOf([edit]);
    assert.equal((await keepHunks([edit], new Set([first])))[0].after, stored(latin(`A\n${MIDDLE}é\n`)));
  });

  it('gives exactly the chosen edits, in any format (promise 8)', async () => {
    const site = fc.record({ edited: fc.constantFrom('', 'é\r\n', 'x\ny\r'), accepted: fc.boolean() });
    const formats = fc.constantFrom<[string, BufferEncoding]>(
      ['', 'utf8'],
      ['\ufeff', 'utf8'],
      ['\ufeff', 'utf16le'],
    );
    await fc.assert(
      fc.asyncProperty(
        fc.array(site, { minLength: 1, maxLength: 5 }),
        formats,
        async (sites, [bom, encoding]) => {
          const file = (applies: (at: number) => boolean) => {
            const parts = sites.map(
              ({ edited }, at) => (applies(at) ? edited : 'old\n') + MIDDLE.replace(/\d/g, `${at}.$&`),
            );
            return Buffer.from(bom + parts.join(''), encoding);
          };
          const whole = change(
            'f',
            file(() => false),
            file(() => true),
          );
          const ids = (await idsOf([whole])).filter((_, at) => sites[at].accepted);
          const [kept] = await keepHunks([whole], new Set(ids));
          assert.equal(kept?.after ?? whole.before, stored(file((at) => sites[at].accepted)));
        },
      ),
      { seed: 8 },
    );
  });
});

describe('editing a proposal', () => {
  const proposal = change('f', '\ufeffa\r\nb\nc\r\n', '\ufeffa\r\nB\nc\r\n');

  it('keeps the mark and the ends of untouched lines', async () => {
    assert.equal(textOf((await withText(proposal, 'a\nB\nc\nd\n')).after), '\ufeffa\r\nB\nc\r\nd\r\n');
  });

  it('sees no edit in line ends that the editor changed', async () => {
    assert.deepEqual(await withText(proposal, 'a\nB\nc\n'), proposal);
    assert.equal((await withText(proposal, 'a\nb\nc\n')).after, proposal.before);
  });

  it('refuses what the file cannot hold', async () => {
    await assert.rejects(
      withText(change('f', Buffer.from('café', 'latin1'), 'cafe'), '😀'),
      failsWith('unencodable'),
    );
    await assert.rejects(withText(change('f', null, Buffer.of(0, 1, 2)), 'x'), failsWith('binary'));
  });
});

describe('placing a change on a new base', () => {
  const edit = change('f', 'a\nb\nc\n', 'a\nB\nx\nc\n');
  const onto = async (current: string | null, placed = edit) => {
    const result = await rebase(placed, current === null ? null : Buffer.from(current));
    if (result) assert.equal(textOf(result.before), current);
    return textOf(result?.after);
  };

  it('keeps work above, below and right beside it', async () => {
    assert.equal(await onto('top\na\nb\nC\nend'), 'top\na\nB\nx\nC\nend');
  });

  it('follows a change of line ends', async () => {
    assert.equal(await onto('a\r\nb\r\nc\r\n'), 'a\r\nB\r\nx\r\nc\r\n');
  });

  it('does not make the same edit twice', async () => {
    assert.equal(await onto('a\nB\nx\nc\nend\n'), 'a\nB\nx\nc\nend\n');
  });

  it('gives up where both touch the same place', async () => {
    assert.equal(await onto('a\nmine\nc\n'), undefined);
    assert.equal(await onto('a\nmine\nc\n', change('f', 'a\nc\n', 'a\nours\nc\n')), undefined);
    assert.equal(await onto(null), undefined);
    assert.equal(await onto('mine', change('f', null, 'ours')), undefined);
    assert.equal(await onto('a and more', change('f', 'a', null)), undefined);
  });
});

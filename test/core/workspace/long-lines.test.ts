import assert from 'node:assert/strict';
import fc from 'fast-check';
import { fineDifferences } from '../../../core/base/differences';
import { contentOf } from '../../../core/changes/content';
import { carryOut } from '../../../core/changes/hunks';
import { keepHunks, reviewOf } from '../../../core/changes/review';
import { abridge, aroundChanges } from '../../../core/workspace/long-lines';
import { calling, patch, useScripts } from '../../support/scripted';

const MINIFIED = Array.from({ length: 20_000 }, (_, index) => `function f${index}(){return ${index}}`).join(
  ';',
);

describe('a change to a long line', () => {
  const open = useScripts();

  it('is what the model is sent back after its edit', async () => {
    const edit = calling(patch('a.min.js', 'f9000(', 'heron('));
    const t = await open({ mode: 'build', files: { 'a.min.js': MINIFIED }, replies: [edit, 'Done.'] });
    await t.ask('Rename it.');
    assert.match(t.sent(), /It now reads:\n1\| ….*function heron\(.*…/);
  });

  it('is reviewed by its changed parts, and written whole', async () => {
    const edited = MINIFIED.replace('f700(', 'first(').replace('f19000(', 'second(');
    const [before, after] = [MINIFIED, edited].map((text) =>
      contentOf(Buffer.from(`${MINIFIED}\n${text}\n`)),
    );
    const change = { path: 'a.min.js', before, after };
    const [{ hunks }] = await reviewOf([change]);
    const [, removed, added] = hunks[0].lines;
    assert.match(removed, /^-….*f700\(.*….*f19000\(.*…$/);
    assert.match(added, /^\+….*first\(.*….*second\(.*…$/);
    assert.ok(hunks[0].lines.join().length < 1000);
    assert.deepEqual(await keepHunks([change], new Set([hunks[0].id])), [change]);
  });

  it('is found in hundreds of places, and where the line is split', () => {
    const [many] = abridge([MINIFIED], [MINIFIED.replaceAll('00(){', '00(x){')]).added;
    assert.deepEqual([many.match(/\(x\)/g)?.length, many.length < 30_000], [199, true]);
    const split = aroundChanges(
      ['a', MINIFIED],
      ['a', ...MINIFIED.replace('f700(', '\nfirst(').split('\n')],
      240,
    );
    assert.match(split.join('\n'), /^a\n….{50,70}\nfirst\(.{50,70}…$/);
  });

  it('hides no inserted text, and splits no character', () => {
    const words = fc.array(fc.constantFrom('a', 'bc', ';', ' ', '😀', 'x'.repeat(70)), {
      minLength: 200,
      maxLength: 400,
    });
    fc.assert(
      fc.property(words, fc.array(fc.nat(200), { minLength: 1, maxLength: 5 }), (before, places) => {
        const after = [...before];
        for (const place of places) after.splice(place, 0, 'Z');
        const [shown] = abridge([before.join('')], [after.join('')]).added;
        assert.equal(shown.match(/Z/g)?.length, places.length);
        assert.doesNotMatch(shown, /\p{Surrogate}/u);
      }),
      { seed: 1 },
    );
  });
});

describe('fine differences', () => {
  it('turn one list into the other', () => {
    const list = fc.array(fc.constantFrom(...'abcdefgh'));
    fc.assert(
      fc.property(
        list,
        list,
        (before, after) => carryOut(fineDifferences(before, after), before, after) === after.join(''),
      ),
      { seed: 1, numRuns: 500 },
    );
  });
});

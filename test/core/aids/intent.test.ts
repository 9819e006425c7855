import assert from 'node:assert/strict';
import { calling, patch, read, type Script, type Scripted, useScripts } from '../../support/scripted';

const pad = (mark: string) => `function pad(text) {\n  return text + '${mark}';\n}\n`;
const files = { 'src/pad.js': pad('PAD_MARK') };
const READ = calling(read('src/pad.js'));
const SAMPLE = `Like so:\n\`\`\`js\n${pad('DONE')}\`\`\``;
const UNCHANGED = 'No file was changed.';

describe('an answer in BUILD with no edit', () => {
  const open = useScripts();
  const start = (script: Script) => open({ files, mode: 'build', ...script });
  const choiceOf = ({ session }: Scripted) =>
    session.state.items.findLast(({ metadata }) => metadata.noteKind === 'choice');

  for (const [prompt, answer] of [
    ['Fix it', 'Done!'],
    ['Change the mark.', "I've gone ahead and changed the mark."],
    ['Change the mark.', '**Changes made:**\n- `pad` adds the new mark'],
    ['Change the mark.', 'Nothing has been changed: which mark do you mean?'],
    ['When a user logs out, clear the cache', 'It is cleared on logout.'],
    ['Ändere die Marke.', 'Ich habe die Funktion geändert.'],
    ['Замени PAD_MARK на DONE', 'Я уже поправил src/pad.js.'],
    ['把pad.js里的PAD_MARK改成DONE', '我已经修改了 src/pad.js，完成。'],
  ]) {
    it(`is sent back once, then fails, if a change was wanted: ${JSON.stringify(answer)}`, async () => {
      const t = await start({ replies: [READ, answer, answer] });
      const { status, failure, turns, remarks } = await t.ask(prompt);
      assert.deepEqual([status, failure.code, turns, remarks[0]], ['failed', 'no_change', 3, UNCHANGED]);
      assert.match(t.sent(), /No file was changed\. Make the change/);
      assert.equal(t.server.questions.length, 1);
    });
  }

  for (const [prompt, answer] of [
    ['Looks good, thanks!', 'You are welcome.'],
    ["Don't change anything, just tell me what `pad` does", SAMPLE],
    ['pad是做什么的？', '它在 src/pad.js:2 加上标记。'],
    ['Is the mark fixed?', 'Yes, it has been fixed, unlike `padWidth`.'],
  ]) {
    it(`is done, and says first that nothing changed, if none was wanted: ${prompt}`, async () => {
      const t = await start({ replies: [READ, answer] });
      t.server.choosing('no');
      const result = await t.askYes(prompt);
      assert.deepEqual(
        [result.status, result.answer, result.turns, result.remarks[0], t.read('src/pad.js')],
        ['done', answer, 2, UNCHANGED, files['src/pad.js']],
      );
    });
  }

  for (const [word, status] of [
    ['No', 'done'],
    ['"no"', 'done'],
    [' No, it does', 'done'],
    ['Yes', 'failed'],
    ['Not sure', 'failed'],
    ['Nothing', 'failed'],
    ['', 'failed'],
  ]) {
    it(`ends ${status} on the word ${JSON.stringify(word)}`, async () => {
      const t = await start({});
      t.server.choosing(word);
      assert.equal((await t.ask()).status, status);
    });
  }

  for (const help of ['off', 'standard'] as const) {
    it(`has its code placed and proposed (${help})`, async () => {
      const t = await start({ model: { help }, replies: [READ, SAMPLE] });
      assert.deepEqual(
        [(await t.ask()).status, t.read('src/pad.js')],
        ['needs_approval', files['src/pad.js']],
      );
      const { status, turns } = await t.approve();
      assert.deepEqual([status, turns, t.read('src/pad.js')], ['done', 2, pad('DONE')]);
    });
  }

  it('is sent back when its code has no place, and may then edit', async () => {
    const edit = calling(patch('src/pad.js', 'PAD_MARK', 'DONE'));
    const t = await start({ replies: [READ, '```sh\nnpm test\n```', edit] });
    assert.deepEqual([(await t.askYes()).status, t.read('src/pad.js')], ['done', pad('DONE')]);
  });

  it('is the only answer that is asked about', async () => {
    const edited = await start({ replies: [calling(patch('src/pad.js', 'PAD_MARK', 'DONE'))] });
    const asked = await start({ mode: 'ask' });
    for (const t of [edited, asked])
      assert.deepEqual([(await t.askYes()).status, t.server.questions.length], ['done', 0]);
  });

  it('is asked about anew for each prompt, and no question is sent on', async () => {
    const t = await start({});
    t.server.choosing('no', 'yes');
    assert.deepEqual([(await t.ask('Thanks')).status, (await t.ask('Fix it')).status], ['done', 'failed']);
    assert.doesNotMatch(t.sent(), /yes or no/);
    assert.equal(t.server.questions[1].raw.match(/yes or no/g).length, 1);
  });

  it('is asked about on the last turn of the budget too', async () => {
    for (const [word, code] of [
      ['no', undefined],
      ['yes', 'no_change'],
    ]) {
      const t = await start({ turnBudget: 1 });
      t.server.choosing(word);
      const { failure, turns } = await t.ask();
      assert.deepEqual([failure?.code, turns], [code, 1]);
    }
  });

  it('is kept when the question fails, and only the question is sent again', async () => {
    const t = await start({ replies: ['Hello.'] });
    t.server.choosing({ status: 400, body: 'oops' }, 'no');
    assert.equal((await t.ask('Hello')).status, 'failed');
    const { status, answer } = await t.go({ type: 'retry' });
    assert.deepEqual([status, answer, t.server.requests.length], ['done', 'Hello.', 1]);
    assert.equal(t.server.questions[1].raw, t.server.questions[0].raw);
  });

  it('can be stopped at the question, and goes on after a restart', async () => {
    const t = await start({ replies: ['Hello.'] });
    t.server.choosing({ hold: 'start' }, 'no');
    await t.session.send({ type: 'prompt', text: 'Hello' });
    void t.session.run();
    await t.server.asked();
    await t.session.send({ type: 'cancel' });
    await t.reopen();
    const { status, answer } = await t.go({ type: 'continue' });
    assert.deepEqual([status, answer], ['done', 'Hello.']);
  });

  it('has its code placed once the user overrules a "no"', async () => {
    const t = await start({ replies: [READ, SAMPLE] });
    t.server.choosing('no');
    await t.ask();
    assert.ok(t.session.transcript().some(({ id }) => id === choiceOf(t).id));
    await t.session.send({ type: 'amend', op: 'revise', items: [choiceOf(t).id], text: 'yes' });
    await t.session.send({ type: 'continue' });
    const { status, turns } = await t.yes();
    assert.deepEqual([status, turns, t.read('src/pad.js')], ['done', 2, pad('DONE')]);
  });

  it('is done once the user overrules a "yes"', async () => {
    const t = await start({});
    assert.equal((await t.ask()).failure.code, 'no_change');
    await t.session.send({ type: 'amend', op: 'revise', items: [choiceOf(t).id], text: 'no' });
    await t.reopen();
    const { status, remarks } = await t.go({ type: 'continue' });
    assert.deepEqual([status, remarks, t.server.completions.length], ['done', [UNCHANGED], 3]);
  });
});

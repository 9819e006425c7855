import assert from 'node:assert/strict';
import { calling, patch, read } from '../support/scripted';
import { useCli } from './support';

describe('slash commands', () => {
  const start = useCli();
  const script = (...lines: string[]) => lines.join('\n');

  it('attaches lines and amends them', async () => {
    const t = await start({ 'a.txt': 'one\ntwo\nthree\n' });
    const { stdout } = await t.piped(script('/attach a.txt:2-2', '/context'));
    const [, id] = /(i\d+) +attachment/.exec(stdout)!;
    const steps = [
      [[], /two/, /one|three/],
      [[`/exclude ${id}`], /^\[]$/, /two/],
      [['/unamend'], /two/, /three/],
      [['/reamend'], /^\[]$/, /two/],
      [[`/restore ${id}`, `/revise ${id} deux`, `/note ${id} French`], /deux\\n\[Note: French]/, /two/],
      [['/note Be brief'], /French[^]*Be brief/, /two/],
    ] as const;
    const { code, stdout: said } = await t.piped(
      script(
        '/attach a.txt:2-2',
        ...steps.flatMap(([lines]) => [...lines, '/request']),
        ...[`/show ${id}`, `/pin ${id}`, '/context', `/unpin ${id}`, '/context'],
      ),
    );
    const requests = said.match(/^{.*/gm)!.map((body) => JSON.stringify(JSON.parse(body).messages.slice(1)));
    steps.forEach(([, has, lacks], index) => {
      assert.match(requests[index], has);
      assert.doesNotMatch(requests[index], lacks);
    });
    assert.match(said, /a\.txt:2-2 \(active\)\ndeux\n/);
    assert.deepEqual([code, said.match(/pinned/g)!.length], [0, 1]);
  });

  it('folds old turns, and cuts a paste and a file to fit', async () => {
    const paste = Array.from({ length: 9000 }, (_, index) => `frame${index}`).join(' ');
    const t = await start({ 'big.txt': paste.replaceAll(' ', '\n') });
    const lines = ['First', 'Second', '/compact', '/request', paste, '/fit', '/attach big.txt', 'Third'];
    const { stdout, stderr } = await t.piped(script(...lines), '--context', '4096');
    assert.match(stdout, /Summary of earlier turns:\\nUser: First/);
    assert.match(stderr, /\/fit cuts it to fit[^]*big\.txt:1-9000 is too large/);
    assert.match(t.server.requests[2].raw, /frame0 .*characters are cut.*frame8999/);
    assert.match(t.server.requests[3].raw, /are cut, to fit the window.*Third/);
  });

  it('hands a plan over, and saves another', async () => {
    const t = await start({ 'a.txt': 'one\n' });
    t.server.reply('1. Translate.', calling(patch('a.txt', 'one', 'uno')), 'Done.', '1. Rest.');
    const lines = ['/mode plan', 'Plan it', '/handover', '/diff', '/mode plan', 'Next', '/save-plan'];
    const { code, stderr } = await t.piped(script(...lines), '--yes');
    assert.deepEqual([code, t.read('a.txt'), stderr.match(/-one\n\+uno/g)!.length], [0, 'uno\n', 2]);
    assert.match(t.read('PLAN.md'), /1\. Rest\./);
  });

  it('proposes a change again that was rolled back', async () => {
    const t = await start({ 'a.txt': 'one\n' });
    t.server.reply(calling(patch('a.txt', 'one', 'uno')));
    const flags = ['--mode', 'build', '--yes', '--check', 'test=grep one a.txt', '--repair-rounds', '0'];
    const { stderr } = await t.piped(script('Translate', '/reapply'), ...flags);
    assert.match(stderr, /rolled back[^]*still applied/);
    assert.equal(t.read('a.txt'), 'uno\n');
  });

  it('stops a paused task, and continues it', async () => {
    const t = await start({ 'a.txt': 'one\n' });
    t.server.reply(calling(read('a.txt')));
    const { code, stdout, stderr } = await t.piped(script('Go', '/stop', '/continue'), '--stop-at-ready');
    assert.match(stderr, /Ready[^]*Stopped/);
    // A stopped task has failed, and so has the script that holds one.
    assert.deepEqual([code, stdout], [1, 'Done.\n']);
  });

  it('goes between sessions and models, and lists the commands', async () => {
    const t = await start();
    const { session } = (await t.run()).last;
    const lines = ['/help', 'Alpha', '/new', 'Beta', `/resume ${session}`, '/model', '/model other', 'Gamma'];
    const { code, stdout } = await t.piped(script(...lines));
    const [, , second, third] = t.server.requests;
    assert.match(stdout, /\/save-plan +Propose[^]*● mock/);
    assert.doesNotMatch(second.raw, /Alpha/);
    assert.match(third.raw, /Do it\..*Gamma/);
    assert.deepEqual([code, third.body.model], [0, 'other']);
  });

  it('gives a skill the words after its name', async () => {
    const t = await start({
      '.agents/skills/fix/SKILL.md': '---\ndescription: Fix an issue.\n---\nFix issue $ARGUMENTS now.\n',
    });
    await t.piped('/fix 12');
    assert.match(t.server.requests[0].raw, /Fix issue 12 now\./);
  });
});

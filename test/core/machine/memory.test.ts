import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import fc from 'fast-check';
import { linesOf, sectionsOf } from '../../../core/sources/memory/sections';
import { calling, patch, read, type Scripted, useScripts } from '../../support/scripted';
import { tempWorkspace } from '../../support/temp-workspace';

const padding = (word: string) => `The ${word} part has been described at length before. `.repeat(6);
const TOPICS = [
  'Billing',
  'Caching',
  'Mail',
  'Search',
  'Sessions',
  'Uploads',
  'Queues',
  'Reports',
  'Locale',
  'Themes',
  'Audit',
  'Export',
  'Webhooks',
  'Backups',
];
const LONG = `# Shop\n\n${TOPICS.map((topic) => `## ${topic}\n\nFact of ${topic}. ${padding('same')}\n`).join('\n')}`;

const memoryOf = async (t: Scripted) =>
  (await t.session.context()).items.filter(({ kind }) => kind === 'memory');
const sentOf = async (t: Scripted) =>
  (await memoryOf(t)).filter(({ state }) => state === 'active').map(({ label }) => label);
const breaks = (t: Scripted) => fs.readFileSync(t.log(), 'utf8').match(/(?<="cacheBreak":")[^"]+/g) ?? [];
const count = (text: string, part: string) => text.split(part).length - 1;

describe('project memory', () => {
  const start = useScripts();

  it('sends short files whole, in any letter case and encoding, after the same prefix and before the prompt', async () => {
    const bare = await start();
    const t = await start({
      files: {
        'agents.MD': Buffer.from('\ufeffUse tabs.\r\nÜberall.\r\n', 'utf16le'),
        'Project.md': Buffer.from('Le café est déjà préparé.\n', 'latin1'),
        'PLAN.md': ' \n',
      },
    });
    await bare.ask('Why?');
    const { evidence } = await t.ask('Why?');
    const [system, user] = t.server.requests[0].body.messages;
    assert.deepEqual([system, t.offered()], [bare.server.requests[0].body.messages[0], bare.offered()]);
    assert.equal(
      user.content,
      'Project notes, agents.MD:1-2\nUse tabs.\nÜberall.\n\nProject notes, Project.md:1-1\nLe café est déjà préparé.\n\nWhy?',
    );
    assert.deepEqual(evidence[0], { path: 'agents.MD', startLine: 1, endLine: 2 });
    assert.ok((await memoryOf(t)).every(({ tokens }) => tokens > 0));
    assert.ok(bare.session.state.items.every(({ metadata }) => !metadata.addition));
  });

  it('sends a long file by the sections that matter, and adds to them without breaking the cache', async () => {
    const t = await start({ files: { 'ARCHITECTURE.md': LONG }, model: { window: 8192 } });
    await t.ask('How are uploads stored?');
    assert.deepEqual(await sentOf(t), ['ARCHITECTURE.md: Uploads']);
    const others = (await memoryOf(t)).filter(({ state }) => state === 'excluded');
    assert.deepEqual([others.length, others[0].reason], [TOPICS.length - 1, 'does not bear on the task']);

    await t.ask('And when is the cache emptied?');
    assert.deepEqual(await sentOf(t), ['ARCHITECTURE.md: Uploads', 'ARCHITECTURE.md: Caching']);
    assert.match(t.sent(), /Fact of Caching[^]*And when is the cache/);
    assert.deepEqual([breaks(t), (await memoryOf(t)).length], [[], TOPICS.length]);
  });

  it('follows its files, and breaks the cache only when what is sent has changed', async () => {
    const t = await start({
      files: { 'ARCHITECTURE.md': LONG, 'AGENTS.md': 'Use tabs.' },
      model: { window: 8192 },
    });
    await t.ask('How does billing work?');
    t.write('ARCHITECTURE.md', LONG.replace('Fact of Audit', 'News of Audit'));
    await t.ask('Go on.');
    assert.deepEqual(breaks(t), []);
    t.write('AGENTS.md', 'Use spaces.');
    await t.ask('Go on.');
    assert.ok(t.sent().includes('Use spaces.') && !/Use tabs|Changed since/.test(t.sent()));
    assert.match(breaks(t).join(), /^project memory changed at i\d+$/);
    fs.rmSync(t.path('AGENTS.md'));
    await t.ask('Go on.');
    assert.doesNotMatch(t.sent(), /Use spaces/);
    assert.match((await memoryOf(t))[0].reason, /no longer in its file/);
  });

  it('keeps what the user dropped, restored or revised', async () => {
    const t = await start({
      files: { 'AGENTS.md': 'Use tabs.', 'PLAN.md': 'Ship.', 'ARCHITECTURE.md': LONG },
      model: { window: 8192 },
    });
    const idOf = async (label: string) => [(await memoryOf(t)).find((item) => item.label === label).id];
    await t.session.send({ type: 'amend', op: 'exclude', items: await idOf('AGENTS.md') });
    await t.session.send({ type: 'amend', op: 'restore', items: await idOf('ARCHITECTURE.md: Mail') });
    await t.session.send({ type: 'amend', op: 'revise', items: await idOf('PLAN.md'), text: 'Wait.' });
    t.write('AGENTS.md', 'Use spaces.');
    await t.ask();
    assert.match(t.sent(), /Fact of Mail[^]*Wait\./);
    assert.doesNotMatch(t.sent(), /Use (tabs|spaces)/);
    await t.session.send({ type: 'amend', op: 'restore', items: await idOf('AGENTS.md') });
    assert.match(await t.session.nextRequest(), /Use spaces/);
  });

  it("adds a folder's AGENTS.md when the task names or reads something in it", async () => {
    const files = {
      'api/AGENTS.md': 'API rule.',
      'api/v1/agents.md': 'V1 rule.',
      'api/v1/a.txt': 'a',
      'web/AGENTS.md': 'Web rule.',
      'node_modules/x/AGENTS.md': 'Foreign.',
      'node_modules/x/b.txt': 'b',
    };
    const t = await start({ files, replies: [calling(read('api/v1/a.txt'), read('node_modules/x/b.txt'))] });
    await t.ask();
    assert.doesNotMatch(t.sent(0), /rule/);
    assert.deepEqual(await sentOf(t), ['api/AGENTS.md', 'api/v1/agents.md']);
    await t.ask('What is in web/?');
    assert.match(t.sent(), /Notes for web\/, web\/AGENTS.md:1-1\nWeb rule.\n\nWhat is in/);
    assert.deepEqual(breaks(t), []);
  });

  it('is not doubled by passages', async () => {
    const files = {
      'AGENTS.md': '# Deploy\n\nDeploy with the zeppelin script.\n',
      'ops/AGENTS.md': '# Ops\n\nThe gondola needs a restart.\n\n# Other\n\nNothing.\n',
      'ARCHITECTURE.md': LONG,
    };
    const t = await start({ files, model: { help: 'standard', window: 8192 } });
    for (const [prompt, fact] of [
      ['What does the gondola need?', 'gondola needs a restart'],
      ['What is the zeppelin script for?', 'Deploy with the zeppelin'],
      ['Tell me about webhooks.', 'Fact of Webhooks'],
    ]) {
      await t.ask(prompt);
      assert.equal(count(t.sent(), fact), 1, fact);
    }
    assert.ok((await memoryOf(t)).some(({ label }) => label === 'ops/AGENTS.md'));
  });

  it('gives a weak model little, and stays whole when a prompt is cut to fit', async () => {
    const files = { 'AGENTS.md': LONG, 'PROJECT.md': padding('short'), 'PLAN.md': LONG };
    const weak = await start({ files, model: { help: 'guided', protocol: 'text', window: 32_768 } });
    await weak.ask(`Tell me of ${TOPICS.join(', ')}.`);
    const spent = (await memoryOf(weak)).reduce((sum, { tokens }) => sum + tokens, 0);
    assert.ok(spent > 100 && spent <= 360, String(spent));

    const tight = await start({ files: { 'AGENTS.md': padding('long').repeat(3) }, model: { window: 2400 } });
    const { total } = await tight.session.context();
    assert.equal((await tight.ask('word '.repeat(1800 - total + 80))).failure?.code, 'overflow');
    assert.equal((await tight.go({ type: 'fit' })).status, 'done');
    assert.ok(tight.sent().includes(padding('long').repeat(3).trim()));
  });

  it('names a file that it may not or cannot read, and lists only so much of a huge one', async () => {
    const outside = await tempWorkspace({ 'private.txt': 'Private.' });
    const huge = Array.from(
      { length: 2000 },
      (_, index) => `## Part ${index}\n\nText ${index === 1500 ? 'quokka' : 'plain'}.\n`,
    ).join('\n');
    const t = await start({ files: { 'PLAN.md': 'x'.repeat(1_000_001), 'PROJECT.md': huge } });
    fs.symlinkSync(`${outside.host.root}/private.txt`, t.path('AGENTS.md'));
    await t.ask('Where is the quokka?');
    assert.match(
      (await t.session.status()).problems.join('\n'),
      /AGENTS.md is left out.*outside[^]*PLAN.md is left out.*over 1 MB/,
    );
    assert.deepEqual([await sentOf(t), (await memoryOf(t)).length], [['PROJECT.md: Part 1500'], 42]);
  });

  it('lets the model edit a memory file twice, and shows the change once it is written', async () => {
    const t = await start({
      mode: 'build',
      files: { 'PLAN.md': 'one\ntwo\n' },
      replies: [calling(patch('PLAN.md', 'one', 'uno')), calling(patch('PLAN.md', 'two', 'dos'))],
    });
    assert.deepEqual((await t.askYes()).changed, ['PLAN.md']);
    assert.deepEqual(breaks(t), []);
    assert.match(await t.session.nextRequest(), /PLAN.md:1-2\\nuno\\ndos/);
  });

  it('drafts the missing files from the repository, as a change to review', async () => {
    const manifest = {
      name: 'shop',
      description: 'Sells things.',
      bin: './bin/shop.js',
      scripts: { build: 'tsc -b' },
    };
    const files = {
      'package.json': JSON.stringify(manifest),
      'src/index.ts': '// TODO: add taxes\n',
      'src/cart/a.ts': '',
      'project.md': 'Mine.',
      Makefile: 'test:\n\ttrue\n',
    };
    const t = await start({ files });
    assert.equal((await t.go({ type: 'memory.draft' })).status, 'needs_approval');
    assert.ok(!t.exists('AGENTS.md'));
    assert.deepEqual([...(await t.yes()).changed].sort(), ['AGENTS.md', 'ARCHITECTURE.md', 'PLAN.md']);
    assert.match(t.read('AGENTS.md'), /- `make test`[^]*- build: `tsc -b`/);
    assert.match(
      t.read('ARCHITECTURE.md'),
      /`src\/`: 2 files, TypeScript; holds cart[^]*`bin\/shop.js`\n- `src\/index.ts`/,
    );
    assert.match(t.read('PLAN.md'), /`src\/index.ts:1` TODO: add taxes/);
    assert.deepEqual([t.read('project.md'), t.server.requests.length], ['Mine.', 0]);
    await assert.rejects(t.session.send({ type: 'memory.draft' }), /nothing to draft/);
    fs.rmSync(t.path('project.md'));
    await t.session.send({ type: 'memory.draft' });
    await t.yes();
    assert.equal(t.read('PROJECT.md'), '# shop\n\nSells things.\n\nWritten in TypeScript.\n');
  });

  it('cuts any text into sections that keep each line of prose once, under its own number', () => {
    const line = fc.constantFrom(
      '',
      '',
      '# Title',
      '## Part',
      '```',
      'Some words here.',
      '- an item',
      'word '.repeat(40),
    );
    fc.assert(
      fc.property(fc.array(line, { maxLength: 40 }), fc.integer({ min: 1, max: 80 }), (written, most) => {
        const lines = linesOf(written.join('\n'));
        const sections = sectionsOf(written.join('\r\n'), most);
        for (const { text, startLine, endLine } of sections)
          assert.equal(text, lines.slice(startLine - 1, endLine).join('\n'));
        for (const [index, text] of lines.entries()) {
          const holders = sections.filter(
            ({ startLine, endLine }) => startLine <= index + 1 && index < endLine,
          );
          if (/^[^#]/.test(text)) assert.equal(holders.length, 1);
        }
      }),
      { seed: 7, numRuns: 300 },
    );
  });
});

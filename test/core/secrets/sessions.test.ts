import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { exportHtml, exportMarkdown } from '../../../core/internal';
import { awkward, declaring, useMcp } from '../../support/mcp';
import { call, calling, create, open, patch, read, type Scripted, useScripts } from '../../support/scripted';
import { GITHUB_TOKEN, KEY_LINES, MASK, OPENAI_KEY, PRIVATE_KEY, useVariables } from '../../support/secrets';
import { tempWorkspace } from '../../support/temp-workspace';

const CONFIG = `const port = 3000;\nconst apiKey = '${OPENAI_KEY}';\nconst project = 'shop';\n`;
const testing = (script: string) => ({
  'package.json': JSON.stringify({ scripts: { test: 'node check.js' } }),
  'check.js': script,
});

/** Also where the log holds a file in base64. */
async function assertNowhere(t: Scripted, ...secrets: string[]) {
  const log = fs.readFileSync(t.log(), 'utf8');
  const places = {
    requests: t.server.requests.map(({ raw }) => raw).join(),
    log: log + (log.match(/[\w+/]{40,}/g) ?? []).map((run) => Buffer.from(run, 'base64')).join(),
    exports: exportMarkdown(t.session) + (await exportHtml(t.session)),
  };
  for (const [place, text] of Object.entries(places))
    for (const secret of secrets)
      assert.ok(!text.includes(secret.slice(-12)), `A secret is in the ${place}.`);
}

const maskIn = (request: object) => MASK.exec(JSON.stringify(request))![0];

describe('secrets in a session', () => {
  const start = useScripts();
  const startMcp = useMcp();
  useVariables({ SHOP_API_KEY: 'plum-tree-eight' });

  it('sends the line that the first look found with its value masked, and shows that in the inspector', async () => {
    const files = { '.vscode/settings.json': `{\n  "openai.apiKey": "${OPENAI_KEY}"\n}\n` };
    const t = await start({ files, model: { help: 'standard' } });
    await t.ask('Where is the OpenAI API key set?');
    assert.match(t.sent(0), /"openai\.apiKey": "\[masked:\w{4}\]"/);
    const { items } = await t.session.context();
    assert.deepEqual(
      items.filter(({ masked }) => masked > 0).map(({ kind, masked }) => [kind, masked]),
      [['passage', 1]],
    );
    await assertNowhere(t, OPENAI_KEY);
  });

  it('masks a read of part of a key, a search that cuts a line, memory and a skill', async () => {
    const files = {
      'deploy.txt': PRIVATE_KEY,
      'long.js': `${'a;'.repeat(40)}needle(${' '.repeat(90)}"${OPENAI_KEY}")`,
      'AGENTS.md': `Push with ${GITHUB_TOKEN}.`,
      '.agents/skills/ship/SKILL.md': `---\nname: ship\ndescription: Ships with ${GITHUB_TOKEN}.\n---\nUse ${GITHUB_TOKEN}.`,
    };
    const replies = [
      calling(
        call('read_file', { path: 'deploy.txt', start_line: 3, end_line: 4 }),
        call('search_text', { query: 'needle' }),
        call('search_text', { query: 'sk-proj-' }),
        call('load_skill', { name: 'ship' }),
      ),
    ];
    const t = await start({ files, replies });
    await t.ask();
    assert.match(t.item('tool_result', 0).content, /3\| \[masked:\w{4}\]\n4\| \[masked/);
    assert.match(t.item('tool_result', 1).content, /needle/);
    assert.doesNotMatch(t.item('tool_result', 2).content, /long\.js/);
    await assertNowhere(t, ...KEY_LINES, OPENAI_KEY.slice(0, 20), GITHUB_TOKEN);
  });

  it('masks what a test prints of the environment and of .env', async () => {
    const script = `console.log('not ok 1 - ' + process.env.SHOP_API_KEY, fs.readFileSync('.env', 'utf8').split('=')[1]); process.exit(1);`;
    const files = {
      ...testing(`const fs = require('fs'); ${script}`),
      '.env': 'DB_PASSWORD=tall-oak-river\n',
      '.gitignore': '.env',
    };
    const t = await start({
      files,
      mode: 'debug',
      replies: [calling(call('run_verification', { check: 'test' }))],
    });
    await t.askYes();
    assert.match(t.sent(), /not ok 1 - \[masked:\w{4}\] \[masked:\w{4}\]/);
    await assertNowhere(t, 'plum-tree-eight', 'tall-oak-river');
  });

  it("masks an MCP tool's result", async () => {
    const files = { ...declaring({ odd: awkward() }), '.env': 'DB_PASSWORD="line 1234"\n' };
    const t = await startMcp({
      files,
      replies: [calling(call('odd_count', { to: 1236 }))],
      model: { window: 100_000 },
    });
    await t.allow();
    await t.ask();
    await t.approve();
    assert.match(t.sent(), /line 1233\n\[masked:\w{4}\]\nline 1235/);
  });

  it('keeps the value through an edit beside it, over it, of every match, and of the whole file', async () => {
    const replies = [
      calling(read('config.js')),
      (request) =>
        calling(
          patch('config.js', `apiKey = '${maskIn(request)}'`, `key = '${maskIn(request)}'`),
          call('apply_patch', {
            path: 'config.js',
            old_text: 'proj',
            new_text: 'subj',
            replace: 'every_match',
          }),
        ),
      (request) =>
        calling(
          call('apply_patch', {
            path: 'config.js',
            old_text: '',
            replace: 'whole_file',
            new_text: `const key = '${maskIn(request)}';\nconst subject = 1;\n`,
          }),
        ),
    ];
    const t = await start({ files: { 'config.js': CONFIG }, mode: 'build', replies });
    assert.equal((await t.askYes()).status, 'done');
    assert.equal(t.read('config.js'), `const key = '${OPENAI_KEY}';\nconst subject = 1;\n`);
    await assertNowhere(t, OPENAI_KEY);

    await t.reopen();
    await t.session.send({ type: 'changes.undo' });
    assert.equal(t.read('config.js'), CONFIG);
  });

  it("keeps the value when a weak model's code is placed", async () => {
    const client = (key: string, port: number) =>
      `function connect() {\n  const apiKey = '${key}';\n  return open(apiKey, ${port});\n}\n`;
    const t = await start({
      files: { 'client.js': client(OPENAI_KEY, 80) },
      mode: 'build',
      model: { help: 'guided', protocol: 'text' },
    });
    t.server.always((request) => `\`\`\`js\n${client(maskIn(request), 443)}\`\`\``);
    await t.askYes('Make connect use port 443');
    assert.equal(t.read('client.js'), client(OPENAI_KEY, 443));
    await assertNowhere(t, OPENAI_KEY);
  });

  it('writes no mask to another file, and leaves an edit that removes a value to a person', async () => {
    const replies = [
      calling(read('config.js')),
      (request) => calling(create('key.txt', maskIn(request))),
      (request) =>
        calling(
          create('key.txt', 'See the vault.'),
          patch('config.js', `'${maskIn(request)}'`, 'process.env.KEY'),
        ),
    ];
    const t = await start({ files: { 'config.js': CONFIG }, mode: 'build', replies });
    const { status, reason } = await t.askYes();
    assert.match(t.item('tool_result', 1).content, /a mask is never written/);
    assert.deepEqual([status, t.read('config.js')], ['needs_approval', CONFIG]);
    assert.match(reason, /removes a secret from config\.js/);
  });

  it('sends an attached file as it is, after a warning, and lets the model edit beside the value', async () => {
    const replies = [calling(patch('config.js', `apiKey = '${OPENAI_KEY}'`, `key = '${OPENAI_KEY}'`))];
    const t = await start({ files: { 'config.js': CONFIG, '.env': 'A=1' }, mode: 'build', replies });
    const attachments = ['config.js', '.env'].map((path) => ({ kind: 'file' as const, path }));
    const prompt = { type: 'prompt', text: 'Rename it.' } as const;
    const refuse = (warnings: string[]) => Promise.reject(new Error(warnings.join('\n')));
    await assert.rejects(
      t.session.sendWith(attachments, prompt, refuse),
      /config\.js holds secrets.*\n\.env may hold secrets/,
    );
    await t.session.sendWith([{ ...attachments[0], endLine: 1 }], { type: 'rename', title: 'Port' }, refuse);
    await t.session.sendWith(attachments, prompt, () => undefined);
    await t.yes();
    assert.ok(t.sent(0).includes(OPENAI_KEY));
    assert.equal(t.read('config.js'), CONFIG.replace('apiKey', 'key'));
  });

  it("adds the host's patterns to the usual ones, and lets an exception take one away", async () => {
    const files = { '.env': 'A=1', 'a.csv': 'x', 'test.key': 'sample' };
    const replies = [calling(read('.env'), read('a.csv'), read('test.key'))];
    const t = await start({ files, replies, environment: { secrets: ['*.csv', '!test.key'] } });
    await t.ask();
    assert.deepEqual(
      [0, 1, 2].map((nth) => Boolean(t.item('tool_result', nth).metadata.failed)),
      [true, true, false],
    );
  });

  for (const folder of ['.local/st[a]te', '.']) {
    it(`never reads or searches a state folder at "${folder}" in the workspace`, async () => {
      const inside = async (files = {}) => {
        const t = await tempWorkspace({ ...files, [`${folder}/sessions/other/log.jsonl`]: 'HERON' });
        return { host: t.host, stateDir: t.path(folder) };
      };
      const replies = [
        calling(call('search_text', { query: 'HER[O]N' }), read(`${folder}/sessions/other/log.jsonl`)),
      ];
      const t = await open({ replies, secrets: ['!*'] }, inside);
      await t.ask().finally(t.close);
      assert.doesNotMatch(t.sent(), /HERON/);
      assert.match(t.item('tool_result', 1).content, /off limits/);
    });
  }
});

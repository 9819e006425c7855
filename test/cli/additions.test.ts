import assert from 'node:assert/strict';
import { call, calling, patch } from '../support/scripted';
import { KEYS } from './pty';
import { useCli } from './support';

const EVERYTHING = require.resolve('@modelcontextprotocol/server-everything/dist/index.js');
const mcp = { '.mcp.json': JSON.stringify({ mcpServers: { all: { command: 'node', args: [EVERYTHING] } } }) };
const knowledge = {
  'AGENTS.md': 'Indent with tabs.\n',
  'package.json': '{"name":"shop","scripts":{"test":"node --test"}}',
  '.agents/skills/tidy/SKILL.md': '---\nname: tidy\ndescription: Tidies a file\n---\nSort the imports.\n',
  '.agents/skills/broken/SKILL.md': '---\nname: [\n---\n',
};

describe('memory, skills, MCP and diagnostics in the terminal', function () {
  this.timeout(120_000);
  const start = useCli();

  it('shows memory, loads a skill by its name, names a broken one, and drafts memory for review', async () => {
    const t = await start(knowledge);
    const terminal = await t.chat();
    assert.match(await terminal.enter('/memory'), /AGENTS\.md +\d+ tokens/);
    assert.match(await terminal.enter('/skills'), /\/tidy +Tidies a file[^]*broken/);
    terminal.press('/ti\t');
    await terminal.sees('/tidy ');
    await terminal.enter('this file');
    assert.match(t.server.requests[0].raw, /Sort the imports[^]*this file/);

    assert.match(await terminal.enter('/init', 'later: '), /PROJECT\.md \(created\)/);
    assert.equal(t.exists('PROJECT.md'), false);
    await terminal.enter('y', /done: |later: /);
    assert.match(t.read('PROJECT.md'), /shop/);
  });

  it('lists and loads skills, and drafts memory, for a script', async () => {
    const t = await start(knowledge);
    const { skills, problems } = (await t.reins('skills', '--json')).last;
    assert.deepEqual([skills.map(({ name }) => name), problems.length], [['tidy'], 1]);
    assert.match((await t.run('--skill', 'tidy')).stderr, /broken/);
    assert.match(t.server.requests[0].raw, /Sort the imports/);
    assert.deepEqual([(await t.reins('init', ...t.model)).code, t.exists('PROJECT.md')], [3, false]);
  });

  it('asks consent to the exact command, then about a call, until its tool is marked read-only', async () => {
    const t = await start(mcp);
    const terminal = t.inTerminal('--mode', 'build');
    assert.ok((await terminal.sees('later: ')).includes(EVERYTHING));
    await terminal.enter('y', '\nbuild> ');
    const [, name] = /\n(\S*echo) /.exec(await terminal.enter('/tools'))!;
    const echo = (message: string) => calling(call(name, { message }));
    t.server.reply(echo('one'), echo('two'));
    assert.match(await terminal.enter('Echo', 'later: '), /MCP all: echo {"message":"one"}/);
    await terminal.enter('r');
    assert.match(t.server.requests.at(-1)!.raw, /Echo: one[^]*Echo: two/);
    assert.match(await terminal.enter('/mcp'), /all \(.mcp.json\): running[^]*echo +read-only/);
  });

  it('begins no task after Ctrl-C at the question of consent', async () => {
    const t = await start(mcp);
    const terminal = t.inTerminal('run', 'Go');
    await terminal.sees('later: ');
    terminal.press(KEYS.ctrlC);
    assert.deepEqual([await terminal.exited, t.server.requests.length], [1, 0]);
  });

  it('starts no server for --yes, and lets a script allow one and mark a tool', async () => {
    const t = await start(mcp);
    assert.match((await t.run('--yes')).stderr, /all is not in use.*consent/);
    assert.ok((await t.reins('mcp', 'allow', 'all')).stderr.includes(EVERYTHING));
    const [server] = (await t.reins('mcp', 'read-only', 'all', 'echo', '--json')).last.servers;
    assert.deepEqual(
      server.tools.filter(({ readOnly }) => readOnly).map(({ name }) => name),
      ['echo'],
    );
    await t.run();
    assert.deepEqual(
      t.server.requests.map(({ raw }) => /Echoes back/.test(raw)),
      [false, true],
    );
    assert.doesNotMatch((await t.reins('mcp', 'mutating', 'all', 'echo')).stdout, /echo +read-only/);
    assert.match((await t.reins('mcp', 'restart', 'all')).stdout, /: running[^]*echo +mutating/);
    assert.match((await t.reins('mcp', 'deny', 'all')).stdout, /: denied/);
    assert.equal((await t.reins('mcp', 'allow', 'nobody')).code, 2);
  });

  it('lists what a waiting server would run, and fails when an allowed one does not start', async () => {
    const t = await start({
      '.mcp.json': JSON.stringify({ mcpServers: { one: { command: 'no-such -y' } } }),
    });
    assert.match((await t.reins('mcp')).stdout, /needs consent\n +Command: "no-such -y"/);
    const { code, stdout } = await t.reins('mcp', 'allow', 'one');
    assert.equal(code, 1);
    assert.match(stdout, /failed: .*not found; its arguments belong in "args"/);
  });

  it('shows the errors that remain in a change, and does not apply it for --yes', async () => {
    const t = await start({ 'a.js': 'const a = [1];\n' });
    t.server.reply(calling(patch('a.js', '[1]', '[1')));
    const { code, stderr } = await t.reins('run', 'Go', '--mode', 'build', '--yes', ...t.model);
    assert.deepEqual([code, t.read('a.js')], [3, 'const a = [1];\n']);
    assert.match(stderr, /\na\.js:1: .*\n {2}const a = \[1;\n/);
  });

  it('warns of an answer that the code does not bear out', async () => {
    const t = await start({ 'port.js': 'export const port = 8080;\n' });
    t.server.always('It is set by `choosePortNumber` in src/nowhere.js:3.');
    const terminal = await t.chat('--assist', 'guided');
    assert.match(
      await terminal.enter('Where is the port set?'),
      /does not count[^]*escalated \(ungrounded.*\): \w/,
    );
  });

  it('says why a task that goes round in circles was ended', async () => {
    const t = await start({ 'a.js': 'a\n' });
    t.server.always(calling(call('read_file', { path: 'a.js' })));
    const { code, stderr } = await t.reins('run', 'Go', ...t.model);
    assert.equal(code, 3);
    assert.match(stderr, /\nescalated \(stuck\): \w/);
  });
});

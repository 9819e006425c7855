import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { ROOT } from '../../scripts/build';
import { EXAMPLE } from '../cli/library-example';
import { Pty } from '../cli/pty';
import { tinyModel } from '../core/engine/tiny-model';
import { type MockServer, startMockServer } from '../support/mock-server';
import { calling, patch } from '../support/scripted';
import { tempFolder, tempWorkspace } from '../support/temp-workspace';

const INSTALL_TIMEOUT_MS = 20 * 60_000;
const GIT_URL = `git+${pathToFileURL(ROOT)}`;
const PROJECT = {
  'port.js': 'export function port() {\n  return 8080;\n}\n',
  'package.json': '{"type":"module","scripts":{"test":"node check.js"}}',
  'check.js': "import { port } from './port.js';\nif (!(port() > 0)) process.exit(1);\n",
};
const TYPED_USE = `
import { ReinsError, runTask, type TaskOptions, type TaskResult } from 'reins';
const options: TaskOptions = { prompt: 'Hi', mode: 'build', signal: AbortSignal.timeout(1) };
export const lines: Promise<number[]> = runTask(options).then((result: TaskResult) => result.evidence.map((each) => each.startLine));
export const cure = (error: unknown): string => (error instanceof ReinsError ? error.failure.cure : '');
// @ts-expect-error
void runTask({ prompt: 'Hi', mode: 'fly' });
`;

/** What a user's shell has: nothing that `npm run` or the test runner added. */
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(npm_(?!config_(registry|cache)$)|NODE_OPTIONS|NODE_PATH)/.test(name),
    ),
  ),
  REINS_STATE_DIR: tempFolder(),
  REINS_DISCOVER: '',
  REINS_ENGINE_THREADS: '1',
};

async function run(cwd: string, program: string, ...args: string[]) {
  return (await promisify(execFile)(program, args, { cwd, env, maxBuffer: 1e8 })).stdout;
}

/** An install from git takes the last commit, so the archive is made of that too, in a clone with nothing installed. */
async function packed() {
  const clone = tempFolder();
  await run(clone, 'git', 'clone', '--quiet', ROOT, '.');
  const archive = path.join(tempFolder(), 'reins.tgz');
  fs.renameSync(path.join(clone, (await run(clone, 'npm', 'pack', '--silent')).trim()), archive);
  fs.rmSync(clone, { recursive: true });
  return archive;
}

const WAYS = {
  'from npm pack, into a project': { source: packed, global: false },
  'from a git URL, into a project': { source: async () => GIT_URL, global: false },
  'from a git URL, globally': { source: async () => GIT_URL, global: true },
};

for (const [way, { source, global }] of Object.entries(WAYS)) {
  describe(`Reins installed ${way}`, function () {
    this.timeout(INSTALL_TIMEOUT_MS);
    const home = path.join(tempFolder(), 'a folder');
    const reins = path.join(home, global ? 'bin/reins' : 'node_modules/.bin/reins');
    const scripts = global ? path.join(home, 'lib') : home;
    let server: MockServer;

    before(async () => {
      server = await startMockServer({ kind: 'llama.cpp' });
      fs.mkdirSync(home);
      fs.writeFileSync(path.join(home, 'package.json'), '{}');
      const where = global ? ['--global', '--install-links', '--prefix', home] : [];
      await run(home, 'npm', 'install', '--no-audit', '--no-fund', ...where, await source());
    });
    after(async () => {
      await server?.close();
      fs.rmSync(home, { recursive: true, force: true });
    });

    it('changes a file and checks it', async () => {
      const t = await tempWorkspace(PROJECT);
      server.reply(calling(patch('port.js', '8080', '9090')), 'Done.');
      const flags = ['--mode', 'build', '--yes', '--json', '--base-url', server.baseUrl];
      const lines = (await run(t.root, reins, 'run', 'Make port() give 9090', ...flags)).trim().split('\n');
      const { changed, verified } = JSON.parse(lines.at(-1)!);
      assert.deepEqual([changed, verified], [['port.js'], true]);
    });

    it('holds a conversation on the embedded engine, with an MCP server and a skill', async () => {
      const args = [path.join(ROOT, 'node_modules/@modelcontextprotocol/server-everything/dist/index.js')];
      const t = await tempWorkspace({
        ...PROJECT,
        '.mcp.json': JSON.stringify({ mcpServers: { all: { command: process.execPath, args } } }),
        '.agents/skills/tidy/SKILL.md': '---\nname: tidy\ndescription: Tidies up\n---\nTidy.\n',
      });
      await run(t.root, reins, 'mcp', 'allow', 'all');
      const model = [
        '--model-file',
        await tinyModel(tempFolder(), 'llama'),
        '--context',
        '8192',
        '--max-output',
        '8',
      ];
      const terminal = new Pty([reins, '--cwd', t.root, ...model], env);
      try {
        await terminal.sees('ask> ');
        assert.match(await terminal.enter('/mcp'), /running[^]*echo/);
        assert.match(await terminal.enter('/skills'), /Tidies up/);
        assert.match(
          await terminal.enter('What does port() give?'),
          /\+ port\.js[^]*cached\), [1-9]\d* written/,
        );
        assert.match(await terminal.enter('/context'), /of 8192 tokens/);
      } finally {
        await terminal.hangUp();
      }
    });

    it('runs the library as an ES module on a server, and as CommonJS on the engine', async () => {
      const t = await tempWorkspace(PROJECT);
      server.always('In port.js:2.');
      fs.writeFileSync(path.join(scripts, 'ask.mjs'), EXAMPLE);
      assert.match(
        await run(scripts, 'node', 'ask.mjs', t.root, server.baseUrl),
        /^In port.js:2.\nport.js:1-3\n/,
      );

      const options = {
        prompt: 'Hi',
        cwd: t.root,
        modelFile: await tinyModel(tempFolder(), 'llama'),
        window: 2048,
      };
      const program = `require('reins').runTask(${JSON.stringify(options)}).then(({ usage }) => console.log(usage.completionTokens))`;
      assert.ok(Number(await run(scripts, 'node', '-e', program)) > 0);
    });

    it('has types that a strict project compiles, and the licences of what it bundles', async () => {
      const files = ['use.cts', 'use.mts'];
      for (const file of files) fs.writeFileSync(path.join(scripts, file), TYPED_USE);
      const strict = ['--strict', '--exactOptionalPropertyTypes', '--noEmit', '--module', 'node16'];
      await run(scripts, 'node', require.resolve('typescript/lib/tsc.js'), ...strict, ...files);
      const notices = fs.readFileSync(
        path.join(scripts, 'node_modules/reins/dist/THIRD-PARTY-NOTICES.txt'),
        'utf8',
      );
      for (const name of ['@modelcontextprotocol/sdk', 'yaml', 'zod'])
        assert.ok(notices.includes(`\n${name} `), name);
    });
  });
}

import assert from 'node:assert/strict';
import { chmodSync } from 'node:fs';
import { delimiter } from 'node:path';
import { McpServers } from '../../../core/internal';
import { gitDiff } from '../../../core/workspace/git';
import { runRipgrep } from '../../../core/workspace/ripgrep';
import { type TempWorkspace, tempWorkspace } from '../../support/temp-workspace';

/** Each starts `program`, which finds a stand-in first on the PATH. */
const STARTERS: { what: string; program: string; start(t: TempWorkspace): Promise<unknown> }[] = [
  { what: 'git, for a diff', program: 'git', start: (t) => gitDiff(t.root, { kind: 'staged' }).next() },
  {
    what: 'ripgrep',
    program: 'rg',
    start: (t) =>
      runRipgrep({ root: t.root, ripgrep: 'rg' }, { args: [], separator: '\n', onRecord: () => true }),
  },
  {
    what: 'an MCP server',
    program: 'server',
    async start({ root, stateDir }) {
      const settings = () => ({ user: { one: { command: 'server' } } });
      const servers = new McpServers({ root, stateDir, settings });
      await servers.start().finally(() => servers.dispose());
    },
  },
];

describe("the model server's key", () => {
  const { PATH } = process.env;
  afterEach(() => {
    process.env.PATH = PATH;
    delete process.env.REINS_API_KEY;
  });

  for (const { what, program, start } of STARTERS) {
    it(`does not reach ${what}`, async function () {
      if (process.platform === 'win32') return this.skip();
      const t = await tempWorkspace();
      t.write(`../bin/${program}`, `#!/bin/sh\nenv >> '${t.path('../seen')}'\n`);
      chmodSync(t.path(`../bin/${program}`), 0o755);
      Object.assign(process.env, { PATH: t.path('../bin') + delimiter + PATH, REINS_API_KEY: 'made-up-key' });
      await start(t);
      assert.ok(t.read('../seen').includes('PATH='));
      assert.ok(!t.read('../seen').includes('made-up-key'));
    });
  }
});

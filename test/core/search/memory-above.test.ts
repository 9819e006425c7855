import assert from 'node:assert/strict';
import { runTask } from '../../../core/index';
import { readMemory } from '../../../core/sources/memory/files';
import { createNodeHost } from '../../../core/workspace/node-host';
import { openWorkspace } from '../../../core/workspace/workspace';
import { startMockServer } from '../../support/mock-server';
import { tempWorkspace } from '../../support/temp-workspace';

const KEY = ['q7Vb2Lx9', 'Rt4Mw8Zc', '1Hn6Kd3P'].join('');
const FILES = {
  '../AGENTS.md': 'Beyond the repository.\n',
  'AGENTS.md': `Rule of the root.\nAPI_KEY = "${KEY}"\n`,
  'PLAN.md': 'Plan of the root.\n',
  'pkg/agents.md': 'Rule of the packages.\n',
  'pkg/b/AGENTS.md': 'Rule of a sibling.\n',
  'pkg/a/pad.js': 'pad\n',
};

async function memoryAt(folder: string) {
  const host = await createNodeHost(folder);
  const { files, problems } = await readMemory(openWorkspace(host), [], (root) =>
    openWorkspace({ ...host, root }),
  );
  return [...files.map(({ path }) => path), ...problems];
}

describe('AGENTS.md above the workspace', () => {
  it("is sent from each folder up to the repository's root, and may be cited", async () => {
    const t = await tempWorkspace(FILES);
    t.git('init');
    const server = await startMockServer();
    server.always('See ../../AGENTS.md:1 for the rule.');
    const options = { cwd: t.path('pkg/a'), stateDir: t.stateDir, baseUrl: server.baseUrl };
    const { status, remarks } = await runTask({ prompt: 'Which rules hold?', ...options }).finally(() =>
      server.close(),
    );
    assert.deepEqual(server.requests[0].raw.match(/Rule of [\w ]+|Beyond the|Plan of/g), [
      'Rule of the packages',
      'Rule of the root',
    ]);
    assert.ok(!server.requests[0].raw.includes(KEY));
    assert.deepEqual([status, remarks, server.requests.length], ['done', [], 1]);
  });

  it('is not read outside a repository, nor above the nearest one', async () => {
    const t = await tempWorkspace(FILES);
    assert.deepEqual(await memoryAt(t.path('pkg/a')), []);
    t.git('init');
    t.write('pkg/.git', 'gitdir: elsewhere\n');
    assert.deepEqual(await memoryAt(t.path('pkg/a')), ['../agents.md']);
    assert.deepEqual(await memoryAt(t.root), ['AGENTS.md', 'PLAN.md']);
  });

  it('may be a link within the repository, but not to a secret or out of it', async () => {
    const t = await tempWorkspace({
      '../out.md': 'Out\n',
      '.env': 'A=1\n',
      'RULES.md': 'Rules\n',
      'a/b/c/x': '',
    });
    t.git('init');
    t.link('AGENTS.md', '../out.md');
    t.link('a/AGENTS.md', '../.env');
    t.link('a/b/AGENTS.md', '../../RULES.md');
    assert.deepEqual(await memoryAt(t.path('a/b/c')), [
      '../../../RULES.md',
      '../../AGENTS.md is left out of project memory: a/AGENTS.md may hold secrets, so it is off limits.',
      '../../../AGENTS.md is left out of project memory: it leads out of the repository.',
    ]);
  });
});

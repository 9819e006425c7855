/** The other process in `two-processes.test.ts`. It appends its role to the files `a` and `b`. */
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ledger } from '../../core/changes/ledger';
import { createNodeHost } from '../../core/workspace/node-host';
import { change, failsWith } from './edits';

const [root, stateDir, role] = process.argv.slice(2);

function append(ledger: Ledger, task: number) {
  const text = readFileSync(join(root, 'a'), 'utf8');
  const changes = ['a', 'b'].map((path) => change(path, text, text + role));
  return ledger.apply(changes, { id: `${role}${task}`, session: role, task });
}

async function waitForParent() {
  process.send?.('ready');
  await once(process, 'message');
}

async function main() {
  const host = await createNodeHost(root);
  if (role === 'stall') {
    const write: typeof host.files.write = (writes) =>
      host.files.write(writes.slice(0, 1)).then(waitForParent);
    return append(new Ledger({ ...host, files: { ...host.files, write } }, stateDir), 1);
  }
  const ledger = new Ledger(host, stateDir);
  await waitForParent();
  for (let task = 1; task <= 15;) {
    await append(ledger, task).then(() => ledger.settle(role, task++), failsWith('conflict'));
    assert.deepEqual(await ledger.recover(), []);
  }
}

void main().then(() => process.exit(0));

/** The process that gets killed. It names each operation before it starts it, and never exits. */
import { writeSync } from 'node:fs';
import { Ledger } from '../../core/changes/ledger';
import { nodeFiles } from '../../core/workspace/node-files';
import { CHANGES, OWNER } from './fixture';

async function main([root = '', stateDir = '', job]: string[]): Promise<void> {
  const ledger = new Ledger({ root, files: nodeFiles(root) }, stateDir);
  if (job === 'recover') {
    writeSync(1, 'recovery\n');
    await ledger.recover();
  } else {
    writeSync(1, 'apply\n');
    await ledger.apply(CHANGES, OWNER);
    writeSync(1, 'undo\n');
    await ledger.revert(OWNER.session, OWNER.task);
  }
  writeSync(1, 'idle\n');
  process.stdin.resume();
}

void main(process.argv.slice(2));

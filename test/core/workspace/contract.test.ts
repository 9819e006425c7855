import { join } from 'node:path';
import { createNodeHost } from '../../../core/workspace/node-host';
import { checksContract, filesContract, type HostUnderTest } from '../../support/host-contract';
import { tempFolder } from '../../support/temp-workspace';

const subject: HostUnderTest = {
  checkout: join(__dirname, '../../..'),
  open: async () => ({ host: await createNodeHost(tempFolder()), stateDir: tempFolder() }),
};

describe("the terminal's files", () => filesContract(subject));
describe("the terminal's checks", () => checksContract(subject));

import assert from 'node:assert/strict';
import { Ledger } from '../../core/changes/ledger';
import { hasUnsettledChanges } from '../../extension/unsettled';
import { change } from '../support/edits';
import { tempWorkspace } from '../support/temp-workspace';

describe('start-up', () => {
  it('sees a change set in the journal until it is settled', async () => {
    const { host, stateDir } = await tempWorkspace();
    const ledger = new Ledger(host, stateDir);
    assert.equal(hasUnsettledChanges(stateDir), false);
    await ledger.apply([change('a.txt', null, 'a')], { id: 'c1', session: 's', task: 1 });
    assert.equal(hasUnsettledChanges(stateDir), true);
    await ledger.settle('s', 1);
    assert.equal(hasUnsettledChanges(stateDir), false);
  });
});

import assert from 'node:assert/strict';
import { changedModel } from '../../../cli/model';
import { findServers, resolveModel } from '../../../core/gateway/discovery';
import { runTask } from '../../../core/index';
import { chooseModel, headlessEnvironment } from '../../../core/session/headless';
import { choicesOn } from '../../../extension/models/choices';
import { tempWorkspace } from '../../support/temp-workspace';
import { failureOf, useServers } from './helpers';

const HOST = 'https://cloud.invalid:443';
const ok = (body) => ({ status: 200, body });

describe('a cloud model', () => {
  const start = useServers();
  const serving = (ids: string[], routes = {}, kind = 'ollama') =>
    start({
      kind,
      model: 'local',
      routes: { 'GET /v1/models': ok({ data: ids.map((id) => ({ id })) }), ...routes },
    });
  const COPIED = {
    'GET /api/tags': ok({ models: [{ name: 'copy:latest', remote_host: HOST }, { name: 'local' }] }),
  };
  const { REINS_DISCOVER } = process.env;
  afterEach(() => Object.assign(process.env, { REINS_DISCOVER: REINS_DISCOVER ?? '' }));

  it('is passed over by its name or by what the server says, even when it is loaded', async () => {
    const ids = ['gpt-oss:120b-cloud', 'GLM:Cloud', 'copy:latest', 'local'];
    const server = await serving(ids, { ...COPIED, 'GET /api/ps': ok({ models: [{ name: ids[0] }] }) });
    assert.equal((await resolveModel(server.endpoint, {})).model, 'local');
    assert.doesNotMatch(server.traffic.map(({ raw }) => raw).join(), /cloud|copy/i);
    const proxied = await serving([ids[0], 'local'], {}, 'generic');
    assert.equal((await resolveModel(proxied.endpoint, {})).model, 'local');
  });

  it('is used only by name where there is no other', async () => {
    const { endpoint } = await serving(['copy'], { 'POST /api/show': ok({ remote_host: HOST }) });
    const { code, cause, cure } = await failureOf(resolveModel(endpoint, {}));
    assert.equal(code, 'remote_model');
    assert.match(`${cause} ${cure}`, /only cloud models.*copy.*--model NAME/);
    assert.equal((await resolveModel(endpoint, { model: 'copy' })).cloud, HOST);
  });

  it('does not stand in for a model that is gone', async () => {
    const { endpoint } = await serving(['big:cloud']);
    assert.equal((await failureOf(resolveModel(endpoint, { model: 'local' }))).code, 'model_missing');
  });

  it('gives way to the next server that is found, and else the library sends nothing', async () => {
    const [cloud, local] = [await serving(['big:cloud']), await start({ kind: 'llama.cpp' })];
    const { root: cwd, stateDir } = await tempWorkspace();
    process.env.REINS_DISCOVER = `${cloud.baseUrl},${local.baseUrl}`;
    const { server } = await chooseModel(await headlessEnvironment({ cwd, stateDir }), {});
    assert.deepEqual(server, { kind: 'llama.cpp', baseUrl: local.baseUrl });
    process.env.REINS_DISCOVER = cloud.baseUrl;
    assert.equal((await failureOf(runTask({ prompt: 'Hello', cwd, stateDir }))).code, 'remote_model');
    assert.deepEqual([cloud.requests, cloud.warmUps], [[], []]);
  });

  it("does not take over a resumed session under its model's name", async () => {
    const server = await serving(['local'], { 'POST /api/show': ok({ remote_host: HOST }) });
    const { root: cwd, stateDir } = await tempWorkspace();
    const environment = await headlessEnvironment({ cwd, stateDir });
    assert.equal((await failureOf(changedModel({}, environment, server.setup()))).code, 'remote_model');
    assert.equal((await changedModel({ model: 'local' }, environment, server.setup())).cloud, HOST);
  });

  it('is marked in the picker, after the local ones', async () => {
    const { baseUrl } = await serving(['copy:latest', 'local'], COPIED);
    assert.deepEqual(
      choicesOn(await findServers([baseUrl])).map(({ name, server }) => `${name} on ${server}`),
      ['local on Ollama', 'copy:latest on Ollama cloud'],
    );
  });
});

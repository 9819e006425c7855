/** Finds out which model the settings name, and which others there are to pick. */
import path from 'node:path';
import {
  downloadedModels,
  type Endpoint,
  type Engines,
  examineServer,
  findServers,
  type ModelPreferences,
  type ModelSetup,
  ReinsError,
  resolveModel,
  type Server,
} from '../../core/internal';
import { setting } from '../settings';
import type { ApiKeys } from './api-keys';
import { type Choice, choicesOn, fileChoice, serverName } from './choices';

interface Offerings {
  readonly choices: readonly Choice[];
  /** The names of servers that run and have no model. */
  readonly empty: readonly string[];
}

export function preferencesFor(model: string): ModelPreferences {
  return new Map(Object.entries(setting('modelPreferences'))).get(model) ?? {};
}

export class Survey {
  constructor(
    private readonly keys: ApiKeys,
    private readonly engines: Engines,
  ) {}

  readonly endpointFor = (server: Server): Promise<Endpoint> => {
    if (server.kind !== 'embedded') return this.keys.endpoint(server.baseUrl);
    return this.engines.endpoint(server.modelFile, preferencesFor(fileChoice(server.modelFile).name).window);
  };

  /** `undefined` while the settings name none. */
  async configured(): Promise<ModelSetup | undefined> {
    const modelFile = setting('modelFile');
    if (modelFile) return this.embedded(modelFile);
    // A server takes over, so the engine's memory is free for it.
    await this.engines.dispose();
    const url = setting('server.url');
    if (!url) return undefined;
    const endpoint = await this.keys.endpoint(url);
    const named = setting('model');
    // With a protocol given too, the server would not be asked its kind and its real window.
    const learned = await resolveModel(endpoint, {
      ...preferencesFor(named),
      protocol: 'auto',
      model: named,
    });
    const { server, model } = learned;
    const preferences = preferencesFor(model);
    const complete = Object.keys(preferences).length === 0;
    return complete ? learned : resolveModel(endpoint, { ...preferences, server, model });
  }

  /** The configured server's models or, with none configured, those of any found; then the downloaded ones. */
  async choices(): Promise<Offerings> {
    const url = setting('server.url');
    const [served, downloaded] = await Promise.all([
      url ? this.listed(url) : discovered(),
      downloadedModels(),
    ]);
    return { ...served, choices: [...served.choices, ...downloaded.map((model) => fileChoice(model.path))] };
  }

  private async embedded(modelFile: string): Promise<ModelSetup> {
    if (!path.isAbsolute(modelFile)) {
      throw new ReinsError('bad_setting', 'reins.modelFile is not an absolute path.', 'Pick the file again.');
    }
    const { at: server, name: model } = fileChoice(modelFile);
    return resolveModel(await this.endpointFor(server), { ...preferencesFor(model), server, model });
  }

  private async listed(url: string): Promise<Offerings> {
    const endpoint = await this.keys.endpoint(url);
    // A server need not list its models; one that is down is reported by `configured`.
    const found = await examineServer(endpoint).catch(() => undefined);
    return { choices: choicesOn(found ? [found] : []), empty: [] };
  }
}

async function discovered(): Promise<Offerings> {
  const found = await findServers(setting('server.discover'));
  return {
    choices: choicesOn(found),
    empty: found.filter(({ models }) => models.length === 0).map(({ server }) => serverName(server)),
  };
}

/** Commands that choose the server and the model. */
import * as vscode from 'vscode';
import * as z from 'zod';
import { apiRoot, modelsDirectory, ReinsError } from '../../core/internal';
import type { ApiKeys } from '../models/api-keys';
import { type Models, offer } from '../models/models';
import { remoteMachine } from '../place';
import { setting } from '../settings';
import type { Views } from '../views/views';
import { answered, askText, type Choice, confirm, pickOne } from './pickers';
import { type CommandTable, given, givenText } from './register';

const OTHER_WAYS = [
  { icon: 'plug', label: 'Connect to a server…', command: 'reins.server.connect' },
  { icon: 'file-binary', label: 'Use a GGUF file…', command: 'reins.model.pickFile' },
  { icon: 'cloud-download', label: 'Download the default model…', command: 'reins.model.download' },
];

async function pickModel(models: Models, wanted: string | undefined): Promise<unknown> {
  await models.look();
  const known = models.view().models;
  if (wanted) return models.pick(known.find(({ name }) => name === wanted)?.id ?? wanted);
  const choices: Choice<() => Thenable<unknown>>[] = [
    ...known.map(({ id, name, server }) => ({
      label: name,
      description: server,
      value: () => models.pick(id),
    })),
    ...OTHER_WAYS.map(({ icon, label, command }) => ({
      label,
      iconPath: new vscode.ThemeIcon(icon),
      value: () => vscode.commands.executeCommand(command),
    })),
  ];
  return (await pickOne('Model', choices))();
}

async function pickModelFile(): Promise<string> {
  const picked = await vscode.window.showOpenDialog({
    title: 'Use a GGUF file',
    filters: { GGUF: ['gguf'] },
  });
  const file = answered(picked?.[0]);
  if (file.scheme === 'file') return file.fsPath;
  throw new ReinsError(
    'not_local',
    `The built-in engine runs on ${remoteMachine() ?? 'this machine'}, and that file is not on its disk.`,
    'Copy the file there, and pick the copy.',
  );
}

function askAddress(): Promise<string> {
  const machine = remoteMachine();
  return askText('The address of an OpenAI-compatible server', {
    prompt: machine && `In this remote window, localhost is ${machine}.`,
    value: setting('server.url'),
    placeHolder: 'http://127.0.0.1:8080/v1',
  });
}

function configuredServer(): string {
  const url = setting('server.url');
  if (url) return url;
  throw new ReinsError(
    'no_server',
    'A key belongs to a server, and none is set.',
    'Connect to a server first.',
  );
}

export function modelCommands(models: Models, keys: ApiKeys, views: Views): CommandTable {
  const setKey = async (url: string, key: string): Promise<void> => {
    await keys.set(url, key.trim());
    await models.refresh();
  };
  return {
    'reins.model.pick': (name: unknown) => pickModel(models, givenText(name)),
    'reins.model.refresh': () => models.refresh(),
    'reins.model.pickFile': async (file: unknown) => {
      const modelFile = givenText(file) ?? (await pickModelFile());
      await views.reveal();
      await models.use({ kind: 'embedded', modelFile });
    },
    'reins.model.download': async (agreed: unknown) => {
      const { model, source, bytes } = offer();
      const detail = `About ${(bytes / 1e9).toFixed(1)} GB, from ${source} on Hugging Face, into ${modelsDirectory()}.`;
      if (!given(z.boolean(), agreed)) await confirm(`Download ${model}?`, detail, 'Download');
      await views.reveal();
      await models.download();
    },
    'reins.model.cancelDownload': models.cancelDownload,
    'reins.server.connect': async (url: unknown, model: unknown) => {
      const baseUrl = apiRoot(givenText(url) ?? (await askAddress()));
      await views.reveal();
      await models.use({ kind: 'generic', baseUrl }, givenText(model));
    },
    'reins.server.setKey': async (key: unknown) => {
      const url = configuredServer();
      await setKey(
        url,
        givenText(key) ?? (await askText(`The API key for ${apiRoot(url)}`, { password: true })),
      );
    },
    'reins.server.clearKey': () => setKey(configuredServer(), ''),
  };
}

/**
 * The extension's activation time as the editor itself reports it under "Show Running Extensions":
 * loading the bundle plus `activate()`. Beside it, what the first use then takes to load the rest,
 * from the extension's log. Each run is a window reload, so a new extension host.
 */
import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { build } from '../scripts/build';
import { type Editor, startEditor } from '../test/support/editor';
import { median } from './statistics';

const RUNS = 5;

async function activationMs(editor: Editor): Promise<number> {
  await editor.command('Developer: Show Running Extensions');
  const row = editor.page.locator('.runtime-extensions-editor .monaco-list-row', { hasText: 'Reins' });
  const text = await row.locator('.activation-time').innerText();
  const milliseconds = /(\d+)ms/.exec(text)?.[1];
  if (!milliseconds) throw new Error(`The editor shows no time: "${text}"`);
  return Number(milliseconds);
}

async function firstUseMs({ profile }: Editor): Promise<number[]> {
  const logs = path.join(profile, 'data', 'logs');
  const files = (await readdir(logs, { recursive: true }))
    .filter((file) => file.endsWith('Reins.log'))
    .sort();
  const texts = await Promise.all(files.map((file) => readFile(path.join(logs, file), 'utf8')));
  return [...texts.join().matchAll(/Loaded in (\d+) ms/g)].map((match) => Number(match[1]));
}

function print(name: string, times: readonly number[]): void {
  console.log(`${name}: median ${median(times)} ms (${times.join(', ')})`);
}

async function measure(): Promise<void> {
  await build();
  const editor = await startEditor();
  const times: number[] = [];
  try {
    for (let run = 0; run < RUNS; run++) {
      if (run > 0) await editor.reload();
      times.push(await activationMs(editor));
    }
    print('Activation', times);
    print('First use', await firstUseMs(editor));
  } finally {
    await editor.stop();
  }
}

void measure();

/**
 * Three times for each of several window reloads, so each in a new extension host. From the extension's log:
 * `activate()`, and loading the rest on first use. From "Show Running Extensions": the editor's own figure,
 * which also counts what other extensions do while it waits to load this one.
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

async function loggedMs({ profile }: Editor, pattern: RegExp): Promise<number[]> {
  const logs = path.join(profile, 'data', 'logs');
  const files = (await readdir(logs, { recursive: true }))
    .filter((file) => file.endsWith('Reins.log'))
    .sort();
  const texts = await Promise.all(files.map((file) => readFile(path.join(logs, file), 'utf8')));
  return [...texts.join().matchAll(pattern)].map((match) => Number(match[1]));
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
    print('activate()', await loggedMs(editor, /Activated in (\d+) ms/g));
    print('First use', await loggedMs(editor, /Loaded in (\d+) ms/g));
    print("The editor's figure", times);
  } finally {
    await editor.stop();
  }
}

void measure();

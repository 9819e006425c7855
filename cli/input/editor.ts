import { spawnSync } from 'node:child_process';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { keyboard } from './keyboard';

/** Lends the terminal to the person's editor, and returns the text as they saved it. */
export async function editText(name: string, text: string): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'reins-'));
  // The model may have chosen the name, and it goes through a shell.
  const file = join(folder, basename(name).replace(/[^\w.-]/g, '_'));
  try {
    await writeFile(file, text);
    const editor =
      process.env.VISUAL || process.env.EDITOR || (process.platform === 'win32' ? 'notepad' : 'vi');
    keyboard.lending(() => spawnSync(`${editor} "${file}"`, { shell: true, stdio: 'inherit' }));
    return await readFile(file, 'utf8');
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

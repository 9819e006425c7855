import { execFile } from 'node:child_process';
import { accessSync, constants, existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';

/** A path in the development cache, which outlives any checkout. */
export function cachePath(...parts: string[]): string {
  return path.join(process.env.XDG_CACHE_HOME || path.join(homedir(), '.cache'), 'reins-dev', ...parts);
}

/** The path of `binary` on PATH. */
export function findOnPath(binary: string): string | undefined {
  const folders = (process.env.PATH ?? '').split(path.delimiter).filter(Boolean);
  return folders.map((folder) => path.join(folder, executableName(binary))).find(isExecutable);
}

/** The path of `binary` in a conda-forge environment, which is created on first use. */
export async function condaProgram(
  name: string,
  packages: readonly string[],
  binary: string,
): Promise<string> {
  const prefix = cachePath(name);
  const candidates = ['bin', 'Library/bin'].map((folder) =>
    path.join(prefix, folder, executableName(binary)),
  );
  if (!candidates.some((file) => existsSync(file))) await createEnvironment(prefix, packages, binary);
  const program = candidates.find((file) => existsSync(file));
  if (!program) throw new Error(`conda-forge's ${packages.join(' ')} has no program named ${binary}.`);
  return program;
}

async function createEnvironment(prefix: string, packages: readonly string[], binary: string): Promise<void> {
  const installer = ['micromamba', 'mamba', 'conda'].map(findOnPath).find(Boolean);
  if (!installer) {
    throw new Error(
      `${binary} is not on PATH. Install it, or install micromamba to have it fetched from conda-forge.`,
    );
  }
  console.error(`Installing ${packages.join(' ')} from conda-forge into ${prefix}`);
  // An interrupted install leaves a folder that the installer refuses.
  await rm(prefix, { recursive: true, force: true });
  await promisify(execFile)(installer, [
    'create',
    '-y',
    '-q',
    '-p',
    prefix,
    '-c',
    'conda-forge',
    ...packages,
  ]);
}

function executableName(binary: string): string {
  return process.platform === 'win32' ? `${binary}.exe` : binary;
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

import { closeSync, constants, openSync, readSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { ReinsError } from '../base/errors';
import { fileError, isAbsent } from './locate';
import { isBinaryWithoutNul, SAMPLE_BYTES } from './text';

const MEGABYTE = 1024 * 1024;
export const MAX_FILE_BYTES = 16 * MEGABYTE;

/** The bytes of a regular file, or `undefined` if nothing is there. */
export async function readDisk(root: string, path: string): Promise<Uint8Array | undefined> {
  const absolute = join(root, path);
  try {
    const stats = await stat(absolute);
    if (stats.isDirectory()) {
      throw new ReinsError('is_folder', `${path} is a folder, not a file.`, 'Name a file in it.');
    }
    if (!stats.isFile()) {
      throw new ReinsError(
        'not_a_file',
        `${path} is a pipe, socket or device, not a file.`,
        'Use another file.',
      );
    }
    if (stats.size > MAX_FILE_BYTES) {
      throw new ReinsError(
        'file_too_large',
        `${path} is too large: ${Math.ceil(stats.size / MEGABYTE)} MB, and the limit is ${MAX_FILE_BYTES / MEGABYTE} MB.`,
        'Use a smaller file.',
      );
    }
    // Without O_NONBLOCK, a pipe that took the file's place since `stat` would block for ever.
    return await readFile(absolute, { flag: constants.O_RDONLY | constants.O_NONBLOCK });
  } catch (error) {
    if (isAbsent(error)) return undefined;
    throw error instanceof ReinsError ? error : fileError(path, error);
  }
}

/** For ripgrep's matches, which stream in by file: it takes any file without a NUL for text, a PDF too. */
export function textFileTest(root: string): (path: string) => boolean {
  const sample = Buffer.alloc(SAMPLE_BYTES);
  let last: { path: string; isText: boolean } | undefined;
  const isText = (path: string): boolean => {
    let file: number | undefined;
    try {
      file = openSync(join(root, path), constants.O_RDONLY | constants.O_NONBLOCK);
      return !isBinaryWithoutNul(sample.subarray(0, readSync(file, sample)));
    } catch {
      // It has gone since ripgrep read it, or its name is not UTF-8.
      return true;
    } finally {
      if (file !== undefined) closeSync(file);
    }
  };
  return (path) => {
    if (last?.path !== path) last = { path, isText: isText(path) };
    return last.isText;
  };
}

export function exists(absolute: string): Promise<boolean> {
  return stat(absolute).then(
    () => true,
    () => false,
  );
}

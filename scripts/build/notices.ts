/** The licences of the libraries that are bundled into `dist`. Those that ship as packages carry their own. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Metafile } from 'esbuild';
import * as z from 'zod';

const manifestSchema = z.object({ name: z.string(), version: z.string(), license: z.string().optional() });
const PACKAGE_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
const LICENCE_FILE = /^(licen[cs]e|copying|notice|third-?party-?notices)/i;

export function noticesFor(root: string, bundles: readonly Metafile[]): string {
  const inputs = bundles.flatMap(({ inputs }) => Object.keys(inputs));
  const folders = new Set(inputs.flatMap((input) => PACKAGE_FOLDER.exec(input) ?? []));
  const notices = new Set([...folders].map((folder) => noticeOf(join(root, folder))));
  return ['Reins includes these libraries.\n', ...[...notices].sort()].join(`\n${'-'.repeat(80)}\n`);
}

function noticeOf(folder: string): string {
  const read = (file: string): string => readFileSync(join(folder, file), 'utf8').trim();
  const { name, version, license } = manifestSchema.parse(JSON.parse(read('package.json')));
  const texts = readdirSync(folder)
    .filter((file) => LICENCE_FILE.test(file))
    .map(read);
  if (license === undefined && texts.length === 0) throw new Error(`${name} states no licence.`);
  return `${[`${name} ${version}${license ? ` (${license})` : ''}`, ...texts].join('\n\n')}\n`;
}

import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { createVSIX } from '@vscode/vsce';
import * as z from 'zod';
import { build, ROOT } from './build';

/** VS Code's name for a platform, and node-llama-cpp's build for it. The CUDA and Vulkan builds are too large. */
const ENGINE_BUILDS: Record<string, string> = {
  'linux-x64': 'linux-x64',
  'linux-arm64': 'linux-arm64',
  'darwin-x64': 'mac-x64',
  'darwin-arm64': 'mac-arm64-metal',
  'win32-x64': 'win-x64',
  'win32-arm64': 'win-arm64',
};

export const TARGETS = Object.keys(ENGINE_BUILDS);
const HOST_TARGET = `${process.platform}-${process.arch}`;
const MAX_BYTES = 30e6;

const OWN_FILES = ['README.md', 'CHANGELOG.md', 'LICENSE', 'media', 'dist'];
const LIBRARIES = ['node-llama-cpp', '@vscode/tree-sitter-wasm', 'js-tiktoken'];
/** Needed only to compile llama.cpp, which the engine never does. */
const COMPILER_LIBRARIES = ['cmake-js', 'node-addon-api'];
const UNUSED_FILES = [
  /\.(map|d\.[cm]?ts)$/,
  /node-llama-cpp\/(templates|llama\/gitRelease\.bundle)$/,
  /js-tiktoken\/dist\/(index\.|ranks\/(?!cl100k_base))/,
];

const lockSchema = z.object({
  packages: z.record(
    z.string(),
    z.object({
      version: z.string(),
      integrity: z.string().optional(),
      dependencies: z.record(z.string(), z.string()).default({}),
    }),
  ),
});
type LockedPackages = z.infer<typeof lockSchema>['packages'];

/** Builds Reins and writes the VSIX for one platform. Returns its path. */
export async function packageExtension(options: { target?: string; output?: string } = {}): Promise<string> {
  const { target = HOST_TARGET } = options;
  const engineBuild = ENGINE_BUILDS[target];
  if (!engineBuild) throw new Error(`No target "${target}". There are: ${TARGETS.join(', ')}.`);
  const output = path.resolve(options.output ?? path.join(ROOT, `reins-${target}.vsix`));

  await build();
  const stage = mkdtempSync(path.join(tmpdir(), 'reins-vsix-'));
  try {
    stageExtension(stage, target);
    // vsce drops a top-level node_modules, and Node finds this one just as well.
    stageLibraries(path.join(stage, 'dist'), [`@node-llama-cpp/${engineBuild}`, `@vscode/ripgrep-${target}`]);
    await createVSIX({
      cwd: stage,
      packagePath: output,
      target,
      dependencies: false,
      allowMissingRepository: true,
      rewriteRelativeLinks: false,
    });
  } finally {
    rmSync(stage, { recursive: true, force: true });
  }
  const { size } = statSync(output);
  if (size > MAX_BYTES) throw new Error(`${output} has ${size} bytes, over the limit of ${MAX_BYTES}.`);
  return output;
}

function stageExtension(stage: string, target: string): void {
  const present = OWN_FILES.filter((name) => existsSync(path.join(ROOT, name)));
  for (const name of present) copy(path.join(ROOT, name), path.join(stage, name));
  if (target !== HOST_TARGET) rmSync(path.join(stage, `dist/terminal-${HOST_TARGET}.bytecode`));
  const manifest = z.record(z.string(), z.unknown()).parse(readJson('package.json'));
  const shipped = {
    ...manifest,
    scripts: undefined,
    devDependencies: undefined,
    types: undefined,
    files: present,
  };
  writeFileSync(path.join(stage, 'package.json'), JSON.stringify(shipped, null, 2));
}

function stageLibraries(destination: string, platformPackages: readonly string[]): void {
  const locked = lockSchema.parse(readJson('package-lock.json')).packages;
  const folders = new Set([...LIBRARIES, ...platformPackages].map((name) => `node_modules/${name}`));
  // The loop also visits what it adds.
  for (const folder of folders) {
    const entry = locked[folder];
    if (!entry) throw new Error(`package-lock.json has no ${folder}.`);
    const target = path.join(destination, folder);
    if (existsSync(path.join(ROOT, folder))) copy(path.join(ROOT, folder), target);
    else fetchPackage(`${folder.replace('node_modules/', '')}@${entry.version}`, entry.integrity, target);
    const needed = Object.keys(entry.dependencies).filter((name) => !COMPILER_LIBRARIES.includes(name));
    for (const name of needed) folders.add(resolveLocked(locked, folder, name));
  }
}

/** Where Node would find `name` from the package in `folder`. */
function resolveLocked(locked: LockedPackages, folder: string, name: string): string {
  const candidate = path.posix.join(folder, 'node_modules', name);
  return candidate in locked || folder === '.'
    ? candidate
    : resolveLocked(locked, path.posix.dirname(folder), name);
}

/** For another platform's binaries, which npm has not installed here. */
function fetchPackage(specifier: string, integrity: string | undefined, target: string): void {
  mkdirSync(target, { recursive: true });
  const options = { cwd: target, encoding: 'utf8', shell: process.platform === 'win32' } as const;
  const archive = execFileSync('npm', ['pack', specifier, '--silent'], options).trim();
  const digest = createHash('sha512')
    .update(readFileSync(path.join(target, archive)))
    .digest('base64');
  if (integrity !== `sha512-${digest}`)
    throw new Error(`${specifier} is not what package-lock.json says it is.`);
  execFileSync('tar', ['-xzf', archive, '--strip-components=1'], options);
  rmSync(path.join(target, archive));
}

/** Leaves out nested packages, which are staged one by one if they are needed. */
function copy(source: string, target: string): void {
  const isNeeded = (file: string): boolean =>
    path.basename(file) !== 'node_modules' &&
    !UNUSED_FILES.some((unused) => unused.test(file.replaceAll('\\', '/')));
  cpSync(source, target, { recursive: true, dereference: true, filter: isNeeded });
}

function readJson(name: string): unknown {
  return JSON.parse(readFileSync(path.join(ROOT, name), 'utf8'));
}

async function main(): Promise<void> {
  const { values } = parseArgs({ options: { target: { type: 'string' }, output: { type: 'string' } } });
  if (values.target !== 'all') await packageExtension(values);
  else {
    const folder = values.output ?? ROOT;
    mkdirSync(folder, { recursive: true });
    for (const target of TARGETS)
      await packageExtension({ target, output: path.join(folder, `reins-${target}.vsix`) });
  }
}

if (require.main === module) void main();

import { chmod, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import * as esbuild from 'esbuild';

export const ROOT = join(__dirname, '..');

/** These carry native code, WebAssembly or large tables, and are loaded from `node_modules` when needed. */
const EXTERNAL = ['vscode', 'node-llama-cpp', '@vscode/ripgrep*', '@vscode/tree-sitter-wasm', 'js-tiktoken'];

/** Large and seldom needed: each gets a file of its own, so that no start has to read it. */
const VENDORED = ['undici', 'iconv-lite', 'markdown-it'];

const vendorFiles: esbuild.Plugin = {
  name: 'vendor files',
  setup: (bundler) =>
    bundler.onResolve({ filter: new RegExp(`^(${VENDORED.join('|')})$`) }, ({ path }) => ({
      path: `./vendor-${path}.js`,
      external: true,
    })),
};

const NODE: esbuild.BuildOptions = { platform: 'node', format: 'cjs', target: 'node20', external: EXTERNAL };
/** `import()` becomes a deferred `require`, which needs no module loader. */
const HOST: esbuild.BuildOptions = {
  ...NODE,
  plugins: [vendorFiles],
  supported: { 'dynamic-import': false },
};
const VENDOR: esbuild.BuildOptions = {
  ...NODE,
  entryPoints: VENDORED.map((name) => ({ in: require.resolve(name), out: `vendor-${name}` })),
  sourcemap: false,
};

const TARGETS: Record<string, esbuild.BuildOptions[]> = {
  cli: [
    { ...NODE, entryPoints: { cli: 'cli/launch.ts' }, banner: { js: '#!/usr/bin/env node' } },
    {
      ...HOST,
      entryPoints: { terminal: 'cli/main.ts' },
      banner: { js: '(function (require, __filename, __dirname) {' },
      footer: { js: '})' },
    },
    VENDOR,
  ],
  index: [{ ...HOST, entryPoints: { index: 'core/index.ts' } }, VENDOR],
  engine: [{ ...NODE, entryPoints: { engine: 'core/engine/child.ts' } }],
  extension: [
    { ...HOST, entryPoints: { extension: 'extension/main.ts' }, external: [...EXTERNAL, './app.js'] },
    { ...HOST, entryPoints: { app: 'extension/app.ts' } },
    VENDOR,
  ],
  webview: [
    {
      entryPoints: { webview: 'webview/main.tsx' },
      target: 'es2022',
      loader: { '.ttf': 'file' },
      assetNames: '[name]',
    },
  ],
};

export async function build(names: readonly string[] = Object.keys(TARGETS)): Promise<void> {
  const unknown = names.find((name) => !(name in TARGETS));
  if (unknown) throw new Error(`No target "${unknown}". There are: ${Object.keys(TARGETS).join(', ')}.`);
  const bytecode = join(ROOT, 'dist/terminal.bytecode');
  // V8 tells old bytecode from new only by the length of its source.
  if (names.includes('cli')) await rm(bytecode, { force: true });

  const common = { absWorkingDir: ROOT, outdir: 'dist', bundle: true, minify: true, sourcemap: true };
  const bundles = new Set(names.flatMap((name) => TARGETS[name] ?? []));
  await Promise.all(
    [...bundles].map((options) => esbuild.build({ ...common, logLevel: 'warning', ...options })),
  );

  if (!names.includes('cli')) return;
  await chmod(join(ROOT, 'dist/cli.js'), 0o755);
  await writeFile(bytecode, compileEagerly(await readFile(join(ROOT, 'dist/terminal.js'), 'utf8')));
}

function compileEagerly(source: string): Buffer {
  setFlagsFromString('--no-lazy');
  const script = new Script(source, { filename: 'terminal.js' });
  // Bytecode is accepted only under the flags that were set when it was saved.
  setFlagsFromString('--lazy');
  return script.createCachedData();
}

if (require.main === module) {
  const names = process.argv.slice(2);
  void build(names.length > 0 ? names : undefined);
}

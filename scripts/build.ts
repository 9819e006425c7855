import { chmod } from 'node:fs/promises';
import { join } from 'node:path';
import * as esbuild from 'esbuild';

export const ROOT = join(__dirname, '..');

/** These carry native code, WebAssembly or large tables, and are loaded from `node_modules` when needed. */
const EXTERNAL = ['vscode', 'node-llama-cpp', '@vscode/ripgrep*', '@vscode/tree-sitter-wasm', 'js-tiktoken'];

const NODE: esbuild.BuildOptions = { platform: 'node', format: 'cjs', target: 'node20', external: EXTERNAL };

const BUNDLES: Record<string, esbuild.BuildOptions> = {
  cli: { ...NODE, entryPoints: ['cli/main.ts'], banner: { js: '#!/usr/bin/env node' } },
  index: { ...NODE, entryPoints: ['core/index.ts'] },
  engine: { ...NODE, entryPoints: ['core/engine/child.ts'] },
  extension: { ...NODE, entryPoints: ['extension/main.ts'] },
  webview: {
    entryPoints: ['webview/main.tsx'],
    target: 'es2022',
    loader: { '.ttf': 'file' },
    assetNames: '[name]',
  },
};

export async function build(names: readonly string[] = Object.keys(BUNDLES)): Promise<void> {
  await Promise.all(
    names.map((name) => {
      const options = BUNDLES[name];
      if (!options) throw new Error(`No bundle "${name}". There are: ${Object.keys(BUNDLES).join(', ')}.`);
      return esbuild.build({
        absWorkingDir: ROOT,
        outfile: `dist/${name}.js`,
        bundle: true,
        minify: true,
        sourcemap: true,
        logLevel: 'warning',
        ...options,
      });
    }),
  );
  if (names.includes('cli')) await chmod(join(ROOT, 'dist/cli.js'), 0o755);
}

if (require.main === module) {
  const names = process.argv.slice(2);
  void build(names.length > 0 ? names : undefined);
}

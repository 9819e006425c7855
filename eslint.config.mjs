import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

/** A folder of the core may import only those in the rows above its own, so no cycle can form. */
const CORE_LAYERS = [
  ['context'],
  ['policy'],
  ['host'],
  ['gateway', 'durability'],
  ['secrets'],
  ['engine', 'retrieval', 'changes'],
  ['tools'],
  ['machine'],
];

const NO_VSCODE = { regex: '^vscode$', message: 'Only extension/ knows the editor.' };
const NO_IO = {
  regex: '^node:|/(host|recorder|environment|storage)(/|$)',
  message: 'This code does no I/O.',
};
const outside = (folders, message) => ({ regex: `^(\\.\\./)+(${folders.join('|')})(/|$)`, message });
const ONLY_CORE_ENTRIES = {
  regex: '/core/(?!(index|internal)$)',
  message: 'Hosts use core/index and core/internal.',
};

const restrict = (files, ...patterns) => ({
  files,
  rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns }] },
});

function layerOf(folder) {
  const row = CORE_LAYERS.findIndex((layer) => layer.includes(folder));
  const above = [
    ...CORE_LAYERS.slice(row)
      .flat()
      .filter((other) => other !== folder),
    'internal',
    'headless',
  ];
  return [NO_VSCODE, outside([...above, 'extension', 'webview', 'cli'], `core/${folder} lies below that.`)];
}

const PURE_MACHINE = [
  'amendments',
  'conclude',
  'endings',
  'events',
  'evidence',
  'fold',
  'fold-task',
  'gate',
  'next-request',
  'notes',
  'prefix',
  'remedies',
  'repeats',
  'reply',
  'rewriting',
  'state',
  'tool-offer',
  'transitions',
];

export default defineConfig(
  { ignores: ['dist', '.vscode-test'] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    rules: {
      eqeqeq: ['error', 'smart'],
      'max-lines': ['error', { max: 420, skipBlankLines: true }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }],
    },
  },
  { files: ['**/*.mjs'], languageOptions: { globals: { process: 'readonly' } } },
  { files: ['test/**'], rules: { 'max-lines': ['error', { max: 600, skipBlankLines: true }] } },
  {
    files: ['{core,extension,webview,cli,scripts,benchmarks}/**/*.{ts,tsx}'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      'max-lines-per-function': ['error', { max: 90, skipBlankLines: true }],
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-non-null-assertion': 'error',
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }],
    },
  },

  restrict(['core/*.ts'], NO_VSCODE, outside(['extension', 'webview', 'cli'], 'The core knows no host.')),
  CORE_LAYERS.flat().map((folder) => restrict([`core/${folder}/**`], ...layerOf(folder))),
  restrict(['core/context/**'], ...layerOf('context'), NO_IO),
  restrict(
    PURE_MACHINE.map((name) => `core/machine/${name}.ts`),
    ...layerOf('machine'),
    NO_IO,
  ),
  restrict(
    ['cli/**'],
    NO_VSCODE,
    ONLY_CORE_ENTRIES,
    outside(['extension', 'webview'], 'Hosts share only the core.'),
  ),
  restrict(['extension/**'], ONLY_CORE_ENTRIES, outside(['cli'], 'Hosts share only the core.'), {
    regex: '/webview/(?!(messages|list-patch)$)',
    message: 'The extension knows only the messages of the webview.',
  }),
  restrict(
    ['webview/**'],
    NO_VSCODE,
    ONLY_CORE_ENTRIES,
    outside(['extension', 'cli'], 'The webview knows only messages.'),
    {
      regex: '^node:|/core/(index|internal)$',
      allowTypeImports: true,
      message: 'The webview knows only types.',
    },
  ),
);

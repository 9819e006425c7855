/** Carries a rename that a model confirms or begins to every reference to that symbol, in JavaScript, TypeScript and Python. */
import { posix } from 'node:path';
import { toLf } from '../../base/lines';
import { formatOf } from '../../search/outline';
import type { Workspace } from '../../workspace/ports';
import { grammarOf, readSyntax, type SyntaxNode } from '../../workspace/syntax-tree';
import { type Page, wordsOf } from './page';

/** One place where the name stands as an identifier or a property. */
interface Use {
  /** Among the file's tokens. */
  readonly token: number;
  /** The id of the scope whose symbol it is; 0 for the file's own, and none for a property. */
  readonly scope?: number;
  readonly declares: boolean;
  /** It is a key and a value at once, as in `{ name }`. */
  readonly isShorthand: boolean;
  /** The module that it is taken from, and whether by name or as the module's default. */
  readonly source?: { readonly module: string; readonly by: Export };
  readonly exported?: Export;
}

type Export = 'name' | 'default';

interface Source {
  readonly path: string;
  readonly text: string;
  readonly tokens: readonly { text: string; start: number; line: number }[];
  readonly uses: readonly Use[];
  /** The modules that it holds as objects, from which anything may be picked. */
  readonly held: readonly string[];
  /** A string is just the name. */
  readonly quotesName: boolean;
  /** It has a syntax error, or the name in a `nonlocal`, in `__all__`, in a dotted path, or reads it from its exports. */
  readonly isUnclear: boolean;
}

const FUNCTION =
  /^(?:program|module|lambda|arrow_function|(?:generator_)?function_(?:declaration|expression|definition)|generator_function|(?:method|class)_definition)$/;
const BLOCK = /^(?:program|statement_block|for_statement|switch_body)$/;
const PATTERN = /_pattern$|^pattern_list$|_parameter$|^as_pattern_target$/;
const MOST_FILES = 50;

const ORDER =
  /^\W*(?:\w+ ){0,3}(?<!not |never )rename (?:\w+ ){0,3}?`?([\w$]+)(?:\(\))?`? (?:in \S+ )?to `?([\w$]+)(?![\w$/-]|\.\w)/i;

export interface Rename {
  readonly from: string;
  readonly to: string;
}

/** What a prompt opens by ordering. It is a guess: nothing is renamed until the model has confirmed it. */
export function renameIn(prompt: string): Rename | undefined {
  const [, from, to] = ORDER.exec(prompt) ?? [];
  return from === undefined || to === undefined ? undefined : { from, to };
}

/** The texts with the one symbol of that name renamed that the pages declare. None if that is unclear. */
export async function textsRenamed(
  { from, to }: Rename,
  pages: readonly Page[],
  workspace: Workspace,
): Promise<Map<string, string>> {
  const symbols: [Source, number][] = [];
  for (const page of pages) {
    const home = await sourceOf(page.path, page.lines.join('\n'), from);
    const declarations = home?.uses.filter(
      ({ token, declares, source }) => declares && !source && page.isShown(home.tokens[token]?.line ?? -1),
    );
    for (const scope of new Set(declarations?.map((use) => use.scope)))
      if (home && scope !== undefined) symbols.push([home, scope]);
  }
  // A file's own symbol is meant before a local that hides it.
  const outermost = symbols.filter(([, scope]) => scope === 0);
  const [symbol, other] = outermost.length > 0 ? outermost : symbols;
  const renamed = symbol && !other ? await everywhere(...symbol, from, to, new Map(), workspace) : undefined;
  return renamed ?? new Map();
}

/** `texts`, with the rest of the rename if they change nothing but one name of the prompt to another. None if that is unclear. */
export async function withRename(
  texts: Map<string, string>,
  prompt: string,
  workspace: Workspace,
): Promise<Map<string, string>> {
  const read = async (path: string): Promise<string> => toLf((await workspace.read(path))?.text ?? '');
  const asked = wordsOf(prompt);
  for (const [path, text] of texts) {
    const [old, fresh] = [await sourceOf(path, await read(path), ''), await sourceOf(path, text, '')];
    if (!old || old.tokens.length !== fresh?.tokens.length) continue;
    const changed = [...old.tokens.keys()].filter(
      (index) => old.tokens[index]?.text !== fresh.tokens[index]?.text,
    );
    const [from = '', to = ''] = [old, fresh].map(({ tokens }) => tokens[changed[0] ?? -1]?.text);
    if (!asked.has(from) || !asked.has(to) || changed.some((index) => fresh.tokens[index]?.text !== to))
      continue;

    const home = await sourceOf(path, old.text, from);
    const scope = home?.uses.find(
      ({ token, declares, source }) => declares && !source && changed.includes(token),
    )?.scope;
    if (!home || scope === undefined) continue;
    return (await everywhere(home, scope, from, to, texts, workspace)) ?? new Map();
  }
  return texts;
}

/** `texts`, with every reference to the symbol of this scope renamed; `undefined` if one may be missed. */
async function everywhere(
  home: Source,
  scope: number,
  from: string,
  to: string,
  texts: ReadonlyMap<string, string>,
  workspace: Workspace,
): Promise<Map<string, string> | undefined> {
  const own = home.uses.filter((use) => use.scope === scope);
  const others = scope === 0 ? await importersOf(home, own, from, workspace) : [];
  if (!others) return undefined;
  const all = new Map(texts);
  for (const [source, uses] of [[home, own] as const, ...others]) {
    const now = await sourceOf(source.path, texts.get(source.path) ?? source.text, '');
    const isTaken = (await sourceOf(source.path, source.text, to))?.uses.some(
      (use) => use.scope !== undefined,
    );
    if (source.isUnclear || isTaken || now?.tokens.length !== source.tokens.length) return undefined;
    all.set(source.path, renamed(now, uses, from, to));
  }
  return all;
}

function renamed({ text, tokens }: Source, uses: readonly Use[], from: string, to: string): string {
  let result = text;
  for (const { token, isShorthand, source, exported } of uses.toReversed()) {
    const { start = 0, text: now } = tokens[token] ?? {};
    const name = isShorthand && !source && !exported ? `${from}: ${to}` : to;
    if (now === from) result = result.slice(0, start) + name + result.slice(start + from.length);
  }
  return result;
}

/** The references in other files; `undefined` if one of them may or may not be to this symbol. */
async function importersOf(
  home: Source,
  own: readonly Use[],
  name: string,
  workspace: Workspace,
): Promise<(readonly [Source, readonly Use[]])[] | undefined> {
  const isPython = grammarOf(home.path) === 'python';
  const { matches, truncated } = await workspace.search({
    patterns: [`\\b${name.replaceAll('$', '\\$')}\\b`],
    regex: true,
    maxPerFile: 1,
    maxMatches: MOST_FILES,
  });
  const sources = [home];
  for (const { path } of matches.filter((match) => match.path !== home.path)) {
    const [grammar, text] = [grammarOf(path), toLf((await workspace.read(path))?.text ?? '')];
    // As a Vue or Svelte component, a notebook or a page, whose script no grammar here reads.
    const mayEmbed = grammar === undefined && (formatOf(path) === 'code' || path.endsWith('.mdx'));
    if (mayEmbed && /\b(?:import|require)\b|<script/.test(text)) return undefined;
    if (!(isPython ? /python/ : /script|tsx/).test(grammar ?? '')) continue;
    const source = await sourceOf(path, text, name);
    // A stub of types declares the name anew.
    if (!source || path.replace(/\.d\.ts$|\.pyi$/, '') === home.path.replace(/\.\w+$/, '')) return undefined;
    sources.push(source);
  }
  let isUnclear = truncated;
  const usesIn = (file: Source, seen: readonly Source[]): readonly Use[] => {
    if (file === home) return own;
    const imports = file.uses.filter(({ source, scope }) => {
      if (!source) return false;
      const [origin, other] = sources.filter(
        ({ path }) => path !== file.path && isModule(path, source.module, file.path),
      );
      // A name that comes from no file that has it may come through `export *` or an alias of a path.
      isUnclear ||=
        other !== undefined ||
        (!origin && source.by === 'name' && (scope !== undefined || source.module.startsWith('.')));
      if (!origin || seen.includes(origin)) return false;
      return usesIn(origin, [...seen, file]).some(({ exported }) => exported === source.by);
    });
    return file.uses.filter((use) =>
      imports.some((each) => each === use || (each.declares && each.scope === use.scope)),
    );
  };
  const found = sources.slice(1).map((file) => [file, usesIn(file, [])] as const);
  const exporters = [[home, own] as const, ...found].filter(([, uses]) =>
    uses.some(({ exported }) => exported === 'name'),
  );
  const mayRefer = ([file, uses]: (typeof found)[number]): boolean => {
    const loose = file.uses.filter((use) => !use.source && !uses.includes(use));
    const holdsIt = file.held.some((module) =>
      exporters.some(([{ path }]) => isModule(path, module, file.path)),
    );
    const picks =
      file.quotesName || loose.some(({ scope, isShorthand }) => scope === undefined || isShorthand);
    const isGlobal =
      loose.some(({ scope }) => scope === 0) &&
      !file.uses.some(({ scope, declares }) => scope === 0 && declares);
    return file.isUnclear || isGlobal || (holdsIt && picks);
  };
  return isUnclear || found.some(mayRefer) ? undefined : found.filter(([, uses]) => uses.length > 0);
}

function isModule(path: string, module: string, importer: string): boolean {
  const stem = (file: string): string =>
    file.replace(/\.(?:[cm]?[jt]sx?|py)$/, '').replace(/(?:^|\/)(?:index|__init__)$|\/$|^\.$/, '');
  const beside = (relative: string): boolean =>
    stem(path) === stem(posix.join(posix.dirname(importer), relative));
  if (grammarOf(importer) !== 'python') return module.startsWith('.') && beside(module);
  const [, dots = '', rest = ''] = /^(\.*)(.*)/.exec(module) ?? [];
  const relative = rest.replaceAll('.', '/');
  return dots ? beside('../'.repeat(dots.length - 1) + relative) : `/${stem(path)}`.endsWith(`/${relative}`);
}

async function sourceOf(path: string, text: string, name: string): Promise<Source | undefined> {
  const grammar = grammarOf(path) ?? '';
  if (!/script|tsx|python/.test(grammar)) return undefined;
  return readSyntax(path, text, (root) => {
    const leaves = leavesOf(root);
    const named = leaves.filter((node) => node.text === name && node.type.includes('identifier'));
    const scopes = new Set(named.map((node) => declaredIn(node)?.id));
    const isStarred = (source: SyntaxNode): boolean => source.descendantsOfType('wildcard_import').length > 0;
    const modules = modulesIn(root);
    const uses = named.map((node): Use => {
      const declares = declaredIn(node);
      const scope = isProperty(node)
        ? undefined
        : (declares ?? above(node, (outer) => scopes.has(outer.id) && sees(node, outer)) ?? root);
      const star =
        scope?.id === root.id && !scopes.has(root.id)
          ? root.namedChildren.find((each) => each && isStarred(each))
          : undefined;
      const source = star ? { module: moduleOf(star) ?? '', by: 'name' as const } : importOf(node, modules);
      return {
        token: leaves.indexOf(node),
        scope: scope?.type === 'class_definition' ? undefined : scope?.id === root.id ? 0 : scope?.id,
        declares: declares !== undefined,
        isShorthand: node.type.startsWith('shorthand'),
        source,
        exported: grammar === 'python' ? (declares ? 'name' : undefined) : exportOf(node),
      };
    });
    const tokens = leaves.map((node) => ({
      text: node.text,
      start: node.startIndex,
      line: node.startPosition.row,
    }));
    const strings = leaves.filter(
      (node) =>
        /^string_(?:fragment|content)$/.test(node.type) &&
        /^[\w$.:]+$/.test(node.text) &&
        node.text.split(/[.:]/).at(-1) === name,
    );
    const isListed = (node: SyntaxNode): boolean =>
      grammar === 'python' &&
      (node.text !== name ||
        above(node, (outer) => outer.text.startsWith('__all__') && outer.id !== root.id) !== undefined);
    const isOwnExport = (node: SyntaxNode): boolean =>
      isProperty(node) &&
      /^(?:module\.)?exports\./.test(node.parent?.text ?? '') &&
      !is(node.parent ?? node, 'left');
    const isUnclear =
      root.hasError ||
      strings.some(isListed) ||
      named.some((node) => node.parent?.type === 'nonlocal_statement' || isOwnExport(node));
    const unnamed = root
      .descendantsOfType('call_expression')
      .filter((call) => call?.parent?.type !== 'variable_declarator')
      .flatMap((call) => moduleOf(call) ?? []);
    return {
      path,
      text,
      tokens,
      uses,
      held: [...modules.values(), ...unnamed],
      quotesName: strings.length > 0,
      isUnclear,
    };
  });
}

/** Without what a model changes in passing. */
function leavesOf(node: SyntaxNode, leaves: SyntaxNode[] = []): SyntaxNode[] {
  if (node.childCount === 0 && !/^(?:comment|[;,"']|string_(?:start|end))$/.test(node.type))
    leaves.push(node);
  for (const child of node.children) if (child) leavesOf(child, leaves);
  return leaves;
}

function above(node: SyntaxNode, fits: (outer: SyntaxNode) => boolean): SyntaxNode | undefined {
  const { parent } = node;
  return parent ? (fits(parent) ? parent : above(parent, fits)) : undefined;
}

function is(node: SyntaxNode, ...fields: string[]): boolean {
  return fields.some((field) => node.parent?.childForFieldName(field)?.id === node.id);
}

/** In Python, a default value is outside its function, and a method is outside its class. */
function sees(node: SyntaxNode, scope: SyntaxNode): boolean {
  if (scope.type === 'class_definition')
    return above(node, ({ type }) => FUNCTION.test(type))?.id === scope.id;
  return (
    !/^(?:function_definition|lambda)$/.test(scope.type) ||
    node.startIndex >= (scope.childForFieldName('body')?.startIndex ?? 0)
  );
}

/** A key, a member, a keyword argument, a part of a module's path, or the outer name of an import or export. */
function isProperty(node: SyntaxNode): boolean {
  const { parent } = node;
  if (
    /^exports\.|^module\.exports\./.test(parent?.text ?? '') &&
    parent?.parent?.childForFieldName('right')?.text === node.text
  )
    return false;
  if (/^(?:private_)?property_identifier$/.test(node.type) || is(node, 'attribute')) return true;
  switch (parent?.type) {
    case 'keyword_argument':
    case 'nested_type_identifier':
      return is(node, 'name');
    case 'import_specifier':
      return is(node, 'name') && parent.childForFieldName('alias') !== null;
    case 'export_specifier':
      return is(node, 'alias') || moduleOf(parent.parent?.parent) !== undefined;
    case 'dotted_name':
      return parent.parent?.type !== 'import_from_statement' || is(parent, 'module_name');
    default:
      return false;
  }
}

/** The scope in which this node declares its name, if it does. */
function declaredIn(node: SyntaxNode): SyntaxNode | undefined {
  const { parent } = node;
  if (!parent || isProperty(node)) return undefined;
  const nearest = (types: RegExp, from = parent): SyntaxNode | undefined =>
    above(from, ({ type }) => types.test(type));
  const { type } = parent;
  if (type === 'as_pattern_target' || type === 'aliased_import' || type === 'dotted_name')
    return nearest(FUNCTION);
  if (PATTERN.test(type)) {
    const isValue = is(node, 'right', 'key', 'type') || (is(node, 'value') && type !== 'pair_pattern');
    return isValue || type === 'as_pattern' ? undefined : declaredIn(parent);
  }
  if (type.endsWith('parameters')) return parent.parent ?? undefined;
  if (/^(?:import_specifier|import_clause|namespace_import)$/.test(type)) return nearest(BLOCK);
  if (is(node, 'parameter')) return parent;
  if (is(node, 'left')) {
    if (type === 'for_in_clause') return parent.parent ?? undefined;
    if (type === 'for_in_statement') return parent.childForFieldName('kind') ? parent : undefined;
    const scope = /^(?:(?:augmented_)?assignment|for_statement)$/.test(type) ? nearest(FUNCTION) : undefined;
    const globals = scope?.type === 'module' ? [] : (scope?.descendantsOfType('global_statement') ?? []);
    return globals.some((each) => wordsOf(each?.text ?? '').has(node.text)) ? undefined : scope;
  }
  if (!is(node, 'name')) return undefined;
  if (/^(?:function_expression|generator_function|class)$/.test(type)) return parent;
  if (/_definition$|^named_expression$/.test(type) || parent.parent?.type === 'variable_declaration')
    return nearest(FUNCTION);
  return /_declaration$|^variable_declarator$|^function_signature$/.test(type) ? nearest(BLOCK) : undefined;
}

/** The module of an import, a re-export or a call of `require`. */
function moduleOf(node: SyntaxNode | null | undefined): string | undefined {
  const named = node?.childForFieldName('source') ?? node?.childForFieldName('module_name');
  return (
    named?.text.replace(/["']/g, '') ??
    /^(?:require|(?:await )?import)\(["']([^"']+)["']\)$/.exec(node?.text ?? '')?.[1]
  );
}

function importOf(node: SyntaxNode, modules: ReadonlyMap<string, string>): Use['source'] {
  const { parent } = node;
  const from = (module: string | undefined, by: Export): Use['source'] =>
    module === undefined ? undefined : { module, by };
  if (!parent || is(node, 'alias') || is(parent, 'module_name') || parent.parent?.type === 'relative_import')
    return undefined;
  if (is(node, 'property', 'attribute')) {
    const object = parent.childForFieldName('object');
    return from(moduleOf(object) ?? modules.get(object?.text ?? ''), 'name');
  }
  const statement = above(node, ({ type }) =>
    /^(?:import_statement|import_from_statement|export_statement|variable_declarator)$/.test(type),
  );
  const value = statement?.type === 'variable_declarator' ? statement.childForFieldName('value') : undefined;
  const isPicked = statement?.childForFieldName('name')?.type === 'object_pattern';
  const module = moduleOf(value ?? statement) ?? (isPicked ? modules.get(value?.text ?? '') : undefined);
  if (parent.type === 'import_clause' || (value && parent.id === statement?.id))
    return (
      from(module, 'default') ??
      (value?.childForFieldName('property')?.text === node.text
        ? from(moduleOf(value.childForFieldName('object')), 'name')
        : undefined)
    );
  return parent.type === 'namespace_import' || is(node, 'value') ? undefined : from(module, 'name');
}

/** The modules that are imported whole, by the names that they are given. */
function modulesIn(root: SyntaxNode): Map<string, string> {
  const modules = new Map<string, string>();
  const types = ['variable_declarator', 'namespace_import', 'import_clause', 'dotted_name', 'aliased_import'];
  for (const node of root.descendantsOfType(types)) {
    if (!node || is(node, 'module_name')) continue;
    const own =
      node.childForFieldName('alias') ??
      node.childForFieldName('name') ??
      (node.type === 'dotted_name' ? node : node.firstNamedChild);
    const module = wholeModuleOf(node);
    if (own && /^[\w$.]+$/.test(own.text) && module !== undefined) modules.set(own.text, module);
  }
  return modules;
}

function wholeModuleOf(node: SyntaxNode): string | undefined {
  if (node.type === 'variable_declarator') return moduleOf(node.childForFieldName('value'));
  const parent = moduleOf(above(node, ({ type }) => /^import_(?:from_)?statement$/.test(type)));
  if (node.type.startsWith('import') || node.type === 'namespace_import') return parent;
  const path = (node.childForFieldName('name') ?? node).text;
  return parent === undefined ? path : `${parent}${parent.endsWith('.') ? '' : '.'}${path}`;
}

function exportOf(node: SyntaxNode): Export | undefined {
  const { parent } = node;
  if (!parent) return undefined;
  if (parent.type === 'export_specifier') return parent.childForFieldName('alias') ? undefined : 'name';
  const owner = node.type === 'shorthand_property_identifier' ? parent.parent : parent;
  const target =
    owner?.type === 'assignment_expression'
      ? owner.childForFieldName('left')?.text.replace(/^module\./, '')
      : undefined;
  if (target === 'exports') return owner === parent ? 'default' : 'name';
  if (target === `exports.${node.text}`) return 'name';
  const statement = [parent, parent.parent, parent.parent?.parent].find(
    (each) => each?.type === 'export_statement',
  );
  if (!statement || !(statement.id === parent.id || is(node, 'name'))) return undefined;
  return /^export\s+default\b/.test(statement.text) ? 'default' : 'name';
}

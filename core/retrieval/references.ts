import type { Workspace } from '../host/ports';
import { filesDefining } from './definitions';
import type { Excerpt } from './excerpt';
import type { Matcher } from './matcher';
import { COMMENT } from './outlines/blocks';
import { readSource, type Source, type Unit } from './source';

const MAX_REFERENCES = 3;
const MAX_DEFINITION_LINES = 14;
const CONSTANT = /^[A-Z][A-Z\d]*(?:_[A-Z\d]+)+$|^default[A-Z]/;

/**
 * The short definitions that an excerpt leans on: the value of a constant, the body of a helper.
 * Only those are followed that the prompt bears on, by their name or by the line that uses them.
 */
export async function referencesOf(
  excerpt: Excerpt,
  loaded: readonly Source[],
  matcher: Matcher,
  workspace: Workspace,
  signal: AbortSignal,
): Promise<Excerpt[]> {
  if (excerpt.source.format !== 'code') return [];
  const names = namesUsed(excerpt, matcher);
  const sources = [excerpt.source, ...loaded];
  const elsewhere = names.filter((name) => CONSTANT.test(name) && !definitionOf(name, sources));
  const paths = [...(await filesDefining(workspace, elsewhere.slice(0, MAX_REFERENCES), signal))];
  const nearest = paths.sort(
    (a, b) => sharedLength(b, excerpt.source.path) - sharedLength(a, excerpt.source.path) || (a < b ? -1 : 1),
  );
  for (const path of nearest.slice(0, 2)) {
    const source = await readSource(workspace, path);
    if (source) sources.push(source);
  }
  return names
    .flatMap((name): Excerpt[] => {
      const { source, unit } = definitionOf(name, sources) ?? {};
      if (!source || !unit?.defines) return [];
      const { startLine, endLine } = unit.defines;
      const shown = source === excerpt.source && excerpt.lines.includes(startLine - 1);
      if (shown || endLine - startLine >= MAX_DEFINITION_LINES) return [];
      const lines = Array.from({ length: endLine - startLine + 1 }, (_, offset) => startLine - 1 + offset);
      return [{ source, lines, reason: `defines ${name}, which ${excerpt.source.path} uses` }];
    })
    .slice(0, MAX_REFERENCES);
}

/** Constants first. */
function namesUsed({ source, lines }: Excerpt, matcher: Matcher): string[] {
  const names = new Set<string>();
  for (const index of lines) {
    const line = source.lines[index] ?? '';
    if (COMMENT.test(line) || !matcher.hitsIn(line).loose) continue;
    for (const name of line.match(/\b[A-Za-z_]\w{2,60}\b/g) ?? []) {
      if (CONSTANT.test(name) || (/[a-z][A-Z_]/.test(name) && matcher.hitsIn(name).loose)) names.add(name);
    }
  }
  return [...names].sort((a, b) => Number(CONSTANT.test(b)) - Number(CONSTANT.test(a)));
}

function definitionOf(name: string, sources: readonly Source[]): { source: Source; unit: Unit } | undefined {
  for (const source of sources.filter(({ format }) => format === 'code')) {
    const unit = source.units.find(
      ({ defines }) => defines?.name === name && !source.lines[defines.startLine - 1]?.includes('require('),
    );
    if (unit) return { source, unit };
  }
  return undefined;
}

function sharedLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length += 1;
  return length;
}

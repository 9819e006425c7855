import type { CallShape } from '../stream';
import { foldName, parameterFor } from './arguments';
import type { Vocabulary } from './attempt';

const MAX_NAME_LENGTH = 200;
/** Of Llama's `name.call(...)`, or of Harmony's header once its tokens are stripped. */
const LEFTOVER = /(?:\.call|\.?json|commentary)$/;

/** The tools on offer, found by any spelling of their names. */
export class Toolbox implements Vocabulary {
  private readonly byFoldedName: ReadonlyMap<string, CallShape>;

  constructor(readonly all: readonly CallShape[]) {
    this.byFoldedName = new Map(all.map((tool) => [foldName(tool.name), tool]));
  }

  /** Ignores case, separators, namespaces, repetition and leaked tokens. A different word is never the same tool. */
  find(written: string): CallShape | undefined {
    const name = bareName(written);
    const exact = this.all.find((tool) => tool.name === name);
    if (exact) return exact;
    const unqualified =
      name
        .replace(LEFTOVER, '')
        .split(/[.:/]|__/)
        .at(-1) ?? name;
    for (const spelling of [
      name,
      unqualified,
      unqualified.replace(/^(?:tool|function)s?[_ -]|_?tool$/i, ''),
      unqualified.replace(/^(.+)\1$/, '$1'),
    ]) {
      const found = this.byFoldedName.get(foldName(spelling));
      if (found) return found;
    }
    return undefined;
  }

  /** The tool whose name shares the most letter triples with this one, if any shares enough. */
  nearest(written: string): CallShape | undefined {
    const name = foldName(bareName(written));
    const triples = Array.from(name.slice(2), (_, index) => name.slice(index, index + 3));
    return this.all
      .map((tool) => ({
        tool,
        shared: triples.filter((triple) => foldName(tool.name).includes(triple)).length,
      }))
      .filter(({ shared }) => shared >= 2)
      .sort((a, b) => b.shared - a.shared)[0]?.tool;
  }

  knows(name: string): boolean {
    return this.find(name) !== undefined;
  }

  resembles(name: string): boolean {
    return this.nearest(name) !== undefined;
  }

  accepts(name: string, key: string): boolean {
    const tool = this.find(name);
    return tool !== undefined && parameterFor(tool, key) !== undefined;
  }
}

/** A name without the tokens, brackets and call number that servers let through with it. */
export function bareName(written: string): string {
  return written
    .slice(0, MAX_NAME_LENGTH)
    .replace(/^.*\bto=/, '')
    .replace(/^(?:[\s"'`]|<[^<>]*>|\[\w+\]|<?function=)+/, '')
    .replace(/(?:[<>[({"'`\n]|:\d| json\b)[^]*/, '')
    .trim();
}

import { type ParseOptions, printParseErrorCode, visit } from 'jsonc-parser';
import type { Fault } from './problem';

/** Files whose readers take comments and trailing commas. */
const LENIENT =
  /\.jsonc$|(?:^|\/)(?:\.vscode\/|\.devcontainer\/|(?:[tj]sconfig|deno|biome|turbo|pyrightconfig|appsettings|\.)[^/]*$)/i;
const STRICT_JSON: ParseOptions = { disallowComments: true, allowEmptyContent: true };
const WITH_COMMENTS: ParseOptions = { allowTrailingComma: true, allowEmptyContent: true };

export function isJson(path: string): boolean {
  return /\.jsonc?$/i.test(path);
}

/** Holds the file to the strictest dialect that it was written in. */
export function jsonFaults(path: string, before: string, after: string): Fault[] {
  const dialects = LENIENT.test(path) ? [WITH_COMMENTS] : [STRICT_JSON, WITH_COMMENTS];
  try {
    const dialect = dialects.find((each) => faultsIn(before, each).length === 0);
    return dialect ? faultsIn(after, dialect) : [];
  } catch (error) {
    // Nested deeper than the parser's stack.
    if (error instanceof RangeError) return [];
    throw error;
  }
}

function faultsIn(text: string, dialect: ParseOptions): Fault[] {
  const faults: Fault[] = [];
  const lastLine = text.trimEnd().split('\n').length;
  visit(
    text,
    {
      onError(code, _offset, _length, row) {
        const words = printParseErrorCode(code).replace(/\B[A-Z]/g, ' $&');
        faults[0] ??= { line: Math.min(row + 1, lastLine), message: `Invalid JSON: ${words.toLowerCase()}.` };
      },
    },
    dialect,
  );
  return faults;
}

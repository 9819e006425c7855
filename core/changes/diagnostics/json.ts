import { type ParseOptions, printParseErrorCode, visit } from 'jsonc-parser';
import type { Fault } from './problem';

const STRICT_JSON: ParseOptions = { disallowComments: true, allowEmptyContent: true };
const WITH_COMMENTS: ParseOptions = { allowTrailingComma: true, allowEmptyContent: true };

export function jsonFaults(text: string): Fault[] {
  return faultsIn(text, STRICT_JSON);
}

export function jsoncFaults(text: string): Fault[] {
  return faultsIn(text, WITH_COMMENTS);
}

export function jsonLinesFaults(text: string): Fault[] {
  for (const [index, line] of text.split('\n').entries()) {
    const [fault] = jsonFaults(line);
    if (fault) return [{ line: index + 1, message: `${fault.message} Each line must be one whole value.` }];
  }
  return [];
}

function faultsIn(text: string, dialect: ParseOptions): Fault[] {
  const faults: Fault[] = [];
  visit(
    text,
    {
      onError(code, _offset, _length, row) {
        const words = printParseErrorCode(code).replace(/\B[A-Z]/g, ' $&');
        faults[0] ??= { line: row + 1, message: `Invalid JSON: ${words.toLowerCase()}.` };
      },
    },
    dialect,
  );
  return faults;
}

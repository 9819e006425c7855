/** Reads stack traces and the reports of test runners. */

const MAX_OUTPUT_LENGTH = 60_000;
const MAX_LINE_LENGTH = 600;
/** Python; a frame in brackets or after `at`, whose path may hold spaces; IPython, with no line; `tsc`; any other `path:line`. */
const FORMS = [
  /File "([^"]+)", line (\d+)/,
  /^\s*at (?:[^(]*\(|async )?([^()]+\.\w+):(\d+):(\d+)\)?(?: \{)?$/,
  /^(?:File )?(\S+\.py) in \w()/,
  /^([^\s(]+\.\w+)\((\d+),\d+\)/,
  /(?:^|[\s('"[])((?:\w+:)?[^\s()'":[]+\.[a-z]\w*):(\d+)(?::(\d+))?/,
];
const FUNCTION = /\bin (?:[\w.]+\.)?(\w+)(?:\(|$)|^\s*at (?:async |new )?(?:[\w$.]+\.)?([\w$]+) ?\(/;
/** Python's traces, pytest's reports of a test, and the banners that end those. */
const SECTION = /^(?=.{0,80}Traceback \(most recent call last\)|[_=]{3,} \S)/m;
const OUTERMOST_FIRST = /^(?:.{0,80}Traceback|___)/;
/** How runners head a failing test. */
const TITLE = /^\s*(?:not ok \d+ -|[✖✗×●✕]|\d+\)|(?:--- )?FAIL(?:ED)?:?|ERROR:|_{3,}) (.+)/;
const MESSAGE = /^\W*(?:\w*(?:Error|Exception)\b[^:]{0,30}|error(?: TS\d+)?): (.+)|\berror TS\d+: (.+)/;
const MAX_HEADLINES = 4;

export interface Frame {
  /** As the output has it, with forward slashes. */
  readonly path: string;
  readonly line: number;
  readonly column?: number;
  /** Of the function, which outlasts a line's number from one version to the next. */
  readonly name?: string | undefined;
}

/** The places that a check's output points at, innermost first. */
export function framesIn(output: string): Frame[] {
  const traces = output.slice(0, MAX_OUTPUT_LENGTH).split(SECTION);
  return traces.flatMap((trace) => {
    const frames = linesOf(trace).flatMap((text) => {
      const [, written, line, column] = FORMS.map((form) => form.exec(text)).find(Boolean) ?? [];
      const path = written && plainPath(written);
      if (!path) return [];
      const name = FUNCTION.exec(text)?.slice(1).find(Boolean);
      return [{ path, line: Number(line), name, ...(column && { column: Number(column) }) }];
    });
    return OUTERMOST_FIRST.test(trace) ? frames.reverse() : frames;
  });
}

/** Whether a prompt has a stack trace pasted into it. */
export function hasTrace(prompt: string): boolean {
  return linesOf(prompt).some((line) => FORMS.slice(0, 2).some((form) => form.test(line)));
}

/** What the output says in words: the titles of the first failing tests, and their messages. */
export function headlinesIn(output: string): { titles: string[]; messages: string[] } {
  const first = (pattern: RegExp): string[] => {
    const texts = linesOf(output).flatMap((line) => pattern.exec(line)?.slice(1).find(Boolean) ?? []);
    const plain = texts.map((text) => text.replace(/ \([\w.]+(?: ?m?s)?\)$| _+$|:$|^\(.*/, ''));
    return [...new Set(plain)].filter((text) => !/^(?:failing tests)?$/.test(text)).slice(0, MAX_HEADLINES);
  };
  return { titles: first(TITLE), messages: first(MESSAGE) };
}

function linesOf(output: string): string[] {
  return output
    .slice(0, MAX_OUTPUT_LENGTH)
    .split(/\r?\n/)
    .map((line) => line.slice(0, MAX_LINE_LENGTH));
}

function plainPath(written: string): string {
  const path = written.replaceAll('\\', '/');
  if (!path.startsWith('file://')) return path;
  try {
    return decodeURIComponent(path.replace(/^file:\/\/(?:\/(?=\w:))?/, ''));
  } catch {
    return path;
  }
}

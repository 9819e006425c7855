/**
 * What a standing rule for commands covers. This is no parser for a shell: it recognises the lines that are surely one
 * program with its arguments, and everything else is asked about.
 */

export type CommandRule = { readonly prefix: string } | { readonly exact: string };

interface Dialect {
  /** One word, with the blanks around it. Sticky, so that nothing between two words is passed over. */
  readonly word: RegExp;
  /** Two words with the same value reach the program as the same arguments. */
  valueOf(word: string): string;
}

const QUOTED = /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)/gs;

const SH: Dialect = {
  // A `#` would begin a comment, in which a quote opens nothing.
  word: /[ \t]*(?!#)((?:[^\s\p{C}'"\\$`;&|<>()]|\\[^\p{C}]|'[^'\0]*'|"(?:[^"\\$`\0]|\\[^\p{C}]|\$(?="))*")+)[ \t]*/guy,
  valueOf(word) {
    // What a pattern will match is unknown, so it equals only itself.
    if (/[*?[{~]/.test(word.replace(QUOTED, ''))) return `\0${word}`;
    return word.replace(
      QUOTED,
      (_, single?: string, double?: string, escaped?: string) =>
        single ?? double?.replace(/\\([$`"\\])/g, '$1') ?? escaped ?? '',
    );
  },
};

const CMD: Dialect = {
  // `%` and `!` expand even within quotes. The shell and the program disagree about `\"` and `""`.
  word: /[ \t]*((?:[^\s\p{C}"%!^;&|<>()]|(?<![\\"])"[^\p{C}"%!]*(?<!\\)")+)[ \t]*/guy,
  valueOf: (word) => word.replaceAll('"', ''),
};

/** The words as they were written, or none if the line may do more than run one program. */
function wordsOf(line: string, dialect: Dialect): string[] {
  const matches = [...line.matchAll(dialect.word)];
  const words = matches.map(([, word = '']) => word);
  const isWhole = matches.map(([text]) => text).join('') === line;
  return isWhole && !words[0]?.includes('=') ? words : [];
}

function dialectOf(platform: NodeJS.Platform): Dialect {
  return platform === 'win32' ? CMD : SH;
}

/** Whether the line is the program that `prefix` names, with those first arguments, and runs nothing else. */
export function isCovered(command: string, prefix: string, platform = process.platform): boolean {
  const dialect = dialectOf(platform);
  const [words = [], first = []] = [command, prefix].map((line) =>
    wordsOf(line, dialect).map((word) => dialect.valueOf(word)),
  );
  return first.length > 0 && first.every((word, index) => word === words[index]);
}

const LAUNCHER = /(?:(?:npx|bunx|pnpm exec|(?:uv|poetry|pdm) run) )?(?:python[\d.]* -m )?/;
const CHECKER = /pytest|unittest|mypy|pyright|ruff check|jest|vitest|mocha|tsc|eslint/;
const SUBCOMMAND =
  /(?:npm|pnpm|yarn|bun|deno|dotnet) test|cargo (?:test|check|clippy|build)|go (?:test|vet|build)/;
const SCRIPT = /(?:npm|pnpm|yarn) run \w[\w:-]*|node --test/;
/** Commands whose further arguments say what to test, check or build. Those of `rm` or `npm install` are the deed. */
const CHECKING = new RegExp(
  `^(?:${LAUNCHER.source}(?:${CHECKER.source})|${SUBCOMMAND.source}|${SCRIPT.source})(?= |$)`,
);

/** What "always allow this" stands for: a known way to test, check or build with any arguments, or else this very line. */
export function ruleFor(command: string, platform = process.platform): CommandRule {
  const prefix = CHECKING.exec(wordsOf(command, dialectOf(platform)).join(' '))?.[0];
  return prefix === undefined ? { exact: command } : { prefix };
}

import { createContext, type JSX } from 'preact';
import { useContext } from 'preact/hooks';

/** Matches the names of the answer that the workspace lacks. */
export const UnknownNames = createContext<RegExp | undefined>(undefined);

/** Whole names only, the longest first. It has one group, so `split` gives the names at the odd places. */
export function patternOf(names: readonly string[]): RegExp | undefined {
  if (names.length === 0) return undefined;
  const each = [...names]
    .sort((a, b) => b.length - a.length)
    .map((name) =>
      name
        .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
        .replaceAll('/', String.raw`[/\\]`)
        .replace(/:(\d+)-(\d+)$/, ':$1[-–]L?$2')
        .replace(/:(?=\d)/, '(?:[:：]L?|#L)'),
    );
  return new RegExp(String.raw`(?<![\w$])(${each.join('|')})(?![\w$])`);
}

export function Marked({ text }: { text: string }): JSX.Element {
  const pattern = useContext(UnknownNames);
  return (
    <>
      {(pattern ? text.split(pattern) : [text]).map((piece, index) =>
        index % 2 === 0 ? (
          piece
        ) : (
          <span key={index} class="unknown" title="Not found in the workspace">
            {piece}
          </span>
        ),
      )}
    </>
  );
}

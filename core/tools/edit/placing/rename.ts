/** A weak model renames a thing where it is looking. Half a rename passes no test, so the runtime does the rest. */
import { toLf } from '../../../changes/lines';
import type { Workspace } from '../../../host/ports';
import { formatOf } from '../../../retrieval/outline';

const ORDER =
  /^\W*(?:please )?rename (?:the )?(?:(?:function|method|class|variable|constant|type|helper) )?`?([\w$]+)(?:\(\))?`?(?: (?:function|method|class))? to `?([\w$]+)(?:\(\))?`?(?![\w$/]|\.\w)(.*)/is;
/** A plain word such as `parse` means too many things to be replaced wherever it stands. */
const DISTINCTIVE = /[a-z][A-Z]|\w_\w/;
const NARROWED = /\b(?:only|except|but not)\b|\bin \S+\.\w/i;
const MOST_FILES = 50;

/** The new text of every source file with the old name, if the prompt orders a rename and the answer goes along. */
export async function renamed(
  prompt: string,
  answer: string,
  workspace: Workspace,
): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  const [, from = '', to = '', rest = ''] = ORDER.exec(prompt) ?? [];
  if (!DISTINCTIVE.test(from) || NARROWED.test(rest) || !answer.includes(to)) return texts;

  const { matches, truncated } = await workspace.search({
    patterns: [from],
    maxPerFile: 1,
    maxMatches: MOST_FILES,
  });
  // Beside a slash or before an extension it is the name of a file, which stays.
  const name = new RegExp(
    String.raw`(?<![\w$/])${from.replaceAll('$', '\\$')}(?![\w$/]|\.[cm]?[jt]s\b)`,
    'g',
  );
  for (const { path } of truncated ? [] : matches.filter((match) => formatOf(match.path) === 'code')) {
    const text = toLf((await workspace.read(path))?.text ?? '');
    texts.set(
      path,
      text.replace(name, () => to),
    );
  }
  return texts;
}

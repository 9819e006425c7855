/** A weak model renames a thing where it is looking. Half a rename passes no test, so the runtime does the rest. */
import { toLf } from '../../base/lines';
import { formatOf } from '../../search/outline';
import type { Workspace } from '../../workspace/ports';

const ORDER =
  /^\W*(?:please )?rename (?:the )?(?:(?:function|method|class|variable|constant|type|helper) )?`?([\w$]+)(?:\(\))?`?(?: (?:function|method|class))? to `?([\w$]+)(?:\(\))?`?(?![\w$/]|\.\w)(.*)/is;
/** A plain word such as `parse` means too many things to be replaced wherever it stands. */
const DISTINCTIVE = /[a-z][A-Z]|\w_\w/;
/** The order is for less than every use, or for more than the name. */
const NOT_PLAIN =
  /\b(?:only|except|but not|alias|deprecated?|keep\w* the old)\b|\bin \S+[./]\w|\b(?:and|then|also) (?:add|fix|return|make (?!sure))/i;
/** The path in an import is the name of a file, which stays. */
const PATH = String.raw`["'][\w.@-]*/[\w./@-]*["']`;
const MOST_FILES = 50;

/** The new text of every source file with the old name, if the prompt orders a rename and the answer goes along. */
export async function renamed(
  prompt: string,
  answer: string,
  workspace: Workspace,
): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  const [, from = '', to = '', rest = ''] = ORDER.exec(prompt) ?? [];
  if (!DISTINCTIVE.test(from) || NOT_PLAIN.test(rest) || !answer.includes(to)) return texts;

  const { matches, truncated } = await workspace.search({
    patterns: [from],
    maxPerFile: 1,
    maxMatches: MOST_FILES,
  });
  const name = new RegExp(String.raw`${PATH}|${wordOf(from)}(?!\.[cm]?[jt]s\b)`, 'g');
  const taken = new RegExp(String.raw`\b(?:const|let|var|function|class|def) ${wordOf(to)}`);
  for (const { path } of truncated ? [] : matches.filter((match) => formatOf(match.path) === 'code')) {
    const text = toLf((await workspace.read(path))?.text ?? '');
    const after = text.replace(name, (found) => (found === from ? to : found));
    if (after === text) continue;
    if (taken.test(text)) return new Map();
    texts.set(path, after);
  }
  return texts;
}

function wordOf(name: string): string {
  return String.raw`(?<![\w$])${name.replaceAll('$', '\\$')}(?![\w$])`;
}

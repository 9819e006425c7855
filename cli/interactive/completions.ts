/** Completing a line. */
import type { SlashWord } from '../../core/internal';
import type { Completions } from '../input/line-editor';
import type { Chat } from './chat';
import { SLASH } from './commands';

const DIFF = { word: '@diff', detail: 'Uncommitted changes' };

export async function complete(line: string, chat: Chat): Promise<Completions> {
  const lead = line.split(/[\s↵]+/);
  const typed = lead.pop() ?? '';
  if (typed.startsWith('@') || lead[0] === '/attach') {
    const mark = typed.startsWith('@') ? '@' : '';
    const paths = matching(await chat.files(), typed.slice(mark.length));
    const files = paths.map((path) => ({
      word: mark + (path.includes(' ') ? `"${path}"` : path),
      detail: '',
    }));
    return { typed, choices: mark && DIFF.word.startsWith(typed) ? [DIFF, ...files] : files };
  }
  let words: readonly SlashWord[] = line.startsWith('/') ? await SLASH.words(chat.session) : [];
  for (const said of lead) words = words.find(({ word }) => word === said)?.next ?? [];
  return { typed, choices: words.filter(({ word }) => word.startsWith(typed)) };
}

/** Paths that begin so or, if there are none, that hold it anywhere. */
function matching(paths: readonly string[], typed: string): string[] {
  const starting = paths.filter((path) => path.startsWith(typed));
  return starting.length > 0
    ? starting
    : paths.filter((path) => path.toLowerCase().includes(typed.toLowerCase()));
}

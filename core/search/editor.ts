/** What the editor adds to a prompt: the code that "this" means, and where a name is defined. */
import type { EditorPort, LineRange, OpenFile, SymbolPlace } from '../workspace/ports';
import { isTelling, type Subject } from './subject';

const SYMBOLS_WAIT_MS = 300;
const MAX_NAMES = 3;
const MAX_PLACES_PER_NAME = 3;

const THIS_FILE = /\b(?:this|the (?:current|open|active)) (?:file|module|document|script|page)\b/i;
const ON_SCREEN = /\bon (?:my |the )?screen\b|\b(?:I am|I'm) looking at\b/i;
const THIS_CODE =
  /\b(?:this|these|the current) (?:function|method|class|code(?! ?base)|lines?|block|loop|test|snippet|part|bit|variable|regex|expression|type|component|call|condition)\b(?! of)|\bthe (?:selection|selected|highlighted)\b|\b(?:at|under) (?:the|my) cursor\b/i;
const THIS = /\b(?:this|here)\b(?! (?:project|repo|repository|code ?base|package|library|app|workspace))/i;
/** With more words than this, a prompt has a subject of its own. */
const FEW_WORDS = 2;

/** The part of the open file that a prompt points at; with no range, all of it. */
export function pointedAt(
  { prompt, terms, paths }: Subject,
  open: OpenFile | undefined,
): { path: string; range?: LineRange } | undefined {
  // Beside a path or pasted code, "this" means that.
  if (!open || paths.length > 0 || prompt.includes('```')) return undefined;
  const { path, selection, visible } = open;
  if (THIS_CODE.test(prompt)) return { path, range: selection };
  if (ON_SCREEN.test(prompt)) return { path, range: visible };
  if (THIS_FILE.test(prompt)) return { path };
  const telling = terms.filter((term) => isTelling(term) && !term.inherited);
  const isSelected = selection.endLine > selection.startLine;
  const hasOther = terms.some(({ role, inherited }) => role === 'name' || inherited);
  const means = THIS.test(prompt) && (isSelected || (telling.length <= FEW_WORDS && !hasOther));
  return means ? { path, range: selection } : undefined;
}

/** Where the editor says that the prompt's names are defined. One that is slow or fails knows nothing. */
export async function symbolsFor(
  { terms }: Subject,
  editor: EditorPort | undefined,
  signal: AbortSignal,
): Promise<SymbolPlace[]> {
  const names = terms.filter(({ role }) => role === 'name').slice(0, MAX_NAMES);
  if (!editor || names.length === 0) return [];
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), SYMBOLS_WAIT_MS);
  const over = AbortSignal.any([signal, late.signal]);
  const silence = new Promise<SymbolPlace[]>((resolve) => over.addEventListener('abort', () => resolve([])));
  const found = await Promise.all(
    names.map(async ({ text: name }) => {
      const places = await Promise.race([editor.symbols(name, over), silence]).catch(() => []);
      return places.slice(0, MAX_PLACES_PER_NAME);
    }),
  );
  clearTimeout(timer);
  return found.flat();
}

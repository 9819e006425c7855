/** Characters that a model cannot tell apart, or cannot leave out, when it copies a text or a path. */

/** Chinese and Japanese, with their punctuation: scripts in which a space parts no words. */
export const CJK = String.raw`[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\uff01-\uff60]`;

/** Qwen models put spaces between such text and its neighbours, whatever the original has. */
const CJK_SPACE = String.raw`(?<=${CJK})\p{Zs}+|(?<!\p{Zs})\p{Zs}+(?=${CJK})`;

const CJK_SPACES = new RegExp(CJK_SPACE, 'gu');
const UNSEEN = /\p{Default_Ignorable_Code_Point}/gu;

export function withoutCjkSpaces(text: string): string {
  return text.replace(CJK_SPACES, '');
}

/** Special spaces, quotes, dashes, ligatures and widths become plain ones; invisible characters go. */
export function plainForm(text: string): string {
  return text
    .replace(UNSEEN, '')
    .replace(/[‘’‚‛′ʼ]/g, "'")
    .replace(/[“”„‟″]/g, '"')
    .normalize('NFKD')
    .replace(/\p{Dash}/gu, '-');
}

export function looksAlike(one: string, other: string): boolean {
  return plainForm(withoutCjkSpaces(one)) === plainForm(withoutCjkSpaces(other));
}

import { textsAfter } from '../../core/aids/placing/place';
import { tempWorkspace } from './temp-workspace';

export const fenced = (code: string, language = 'js') => `\`\`\`${language}\n${code}\n\`\`\``;

/** The files that an answer changes, when each was shown as far as `endLine`. */
export async function placed(files: Record<string, string>, prompt: string, answer: string, endLine = 999) {
  const shown = Object.keys(files).map((path) => ({ path, startLine: 1, endLine }));
  return Object.fromEntries(await textsAfter({ prompt, answer, shown }, (await tempWorkspace(files)).open()));
}

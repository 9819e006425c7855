import type { Voice } from '../core/internal';
import type { Flags } from './arguments';
import { ask, canAsk } from './input/line-editor';
import { err, out, printJson } from './terminal';

/** Only a command that names what it agrees to asks to confirm, so where nobody can be asked, it stands. */
export function voiceFor({ json }: Flags): Voice {
  return {
    say: (text) => (json ? printJson({ type: 'message', text }) : out.line(text)),
    list: (rows) => (json ? printJson({ type: 'list', rows }) : out.table(rows)),
    async confirm(question, details) {
      for (const line of details) err.line(`  ${line}`, 'bold');
      return !canAsk() || /^y(es)?$/i.test((await ask(`${question} [y/N] `)) ?? '');
    },
  };
}

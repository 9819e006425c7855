/** `context`, `request` and `amend`. */
import { amendOpSchema, type Command, type ContextView } from '../../core/internal';
import { EXIT, type ExitCode, type Flags, usageError } from '../arguments';
import { withSession } from '../setup';
import { err, out, printJson } from '../terminal';

export function context(flags: Flags, id: string): Promise<ExitCode> {
  return withSession(flags, id, 'inspect', async (session) => print(flags, await session.context()));
}

export function request(flags: Flags, id: string): Promise<ExitCode> {
  return withSession(flags, id, 'inspect', async (session) => {
    const body = await session.nextRequest();
    // Exact for a pipe. A terminal is spared the few control characters that JSON leaves bare.
    if (out.isTerminal) out.line(body);
    else process.stdout.write(`${body}\n`);
    return EXIT.done;
  });
}

export function amend(flags: Flags, id: string, op: string, item?: string, text?: string): Promise<ExitCode> {
  const command = commandFor(op, item, text);
  return withSession(flags, id, 'open', async (session) => {
    await session.send(command);
    return print(flags, await session.context());
  });
}

function commandFor(word: string, item: string | undefined, text: string | undefined): Command {
  if (word === 'undo' || word === 'redo') return { type: `amend.${word}` };
  const op = amendOpSchema.safeParse(word).data;
  if (!op)
    throw usageError(
      `"${word}" is no operation. They are ${amendOpSchema.options.join(', ')}, undo and redo.`,
    );
  if (op === 'note' && text === undefined && !/^i\d+$/.test(item ?? ''))
    return { type: 'amend', op, items: [], text: item };
  return { type: 'amend', op, items: item?.split(',') ?? [], text };
}

function print({ json }: Flags, view: ContextView): ExitCode {
  if (json) {
    printJson(view);
    return EXIT.done;
  }
  out.table([
    ['ID', 'KIND', 'TOKENS', 'STATE', 'LABEL', 'REASON'],
    ...view.items.map(({ id, kind, tokens, state, pinned, stale, label, reason }) => [
      id,
      kind,
      String(tokens).padStart(6),
      [state, pinned && 'pinned', stale && 'stale'].filter(Boolean).join(', '),
      label,
      reason ?? '',
    ]),
  ]);
  const { total, window, reserve, lastRequest, cacheBreak, overflow } = view;
  out.line(`\n${total} of ${window} tokens; ${reserve} kept for the answer.`);
  if (lastRequest)
    out.line(
      `Last request: estimated ${lastRequest.estimated}, reported ${lastRequest.reported ?? 'nothing'}.`,
    );
  if (cacheBreak)
    out.line(
      `The cache breaks at ${cacheBreak.item} (${cacheBreak.cause}): ${cacheBreak.tokens} tokens to read again.`,
    );
  if (overflow) err.line(overflow, 'red');
  return EXIT.done;
}

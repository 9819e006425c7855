import type { ContextView } from '../../core/internal';
import { err, out } from '../terminal';
import { bar } from './activity';

export function showContext({
  items,
  total,
  window,
  reserve,
  lastRequest,
  cacheBreak,
  overflow,
}: ContextView): void {
  const rows = items.map(({ id, kind, tokens, state, pinned, stale, masked, label, reason }) => [
    id,
    kind,
    String(tokens).padStart(6),
    [state, pinned && 'pinned', stale && 'stale', masked > 0 && `${masked} masked`]
      .filter(Boolean)
      .join(', '),
    label,
    reason ?? '',
  ]);
  out.table([['ID', 'KIND', 'TOKENS', 'STATE', 'LABEL', 'REASON'], ...rows], (row) =>
    row === 0 ? 'bold' : items[row - 1]?.state === 'active' ? undefined : 'dim',
  );
  out.line();
  if (out.isCapable) out.write(`${bar(total, window)} `, overflow ? 'red' : 'cyan');
  out.line(`${total} of ${window} tokens; ${reserve} kept for the answer.`);
  if (lastRequest)
    out.line(
      `Last request: estimated ${lastRequest.estimated}, reported ${lastRequest.reported ?? 'nothing'}.`,
      'dim',
    );
  if (cacheBreak)
    out.line(
      `The cache breaks at ${cacheBreak.item} (${cacheBreak.cause}): ${cacheBreak.tokens} tokens to read again.`,
      'yellow',
    );
  if (overflow) err.line(overflow, 'red');
}

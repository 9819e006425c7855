import { type Item, ReinsError, type Session } from '../../core/internal';

export function itemOf(session: Session, id: string): Item {
  const item = session.item(id);
  if (item) return item;
  throw new ReinsError('no_such_item', `The context has no item ${id}.`, 'Pick one from the inspector.');
}

/** Plain text whatever the label ends in: an excerpt with line numbers would only collect syntax errors. */
export function fileNameOf(item: Item): string {
  return `${
    item.label
      .replace(/[^\p{L}\p{N}._-]+/gu, ' ')
      .slice(0, 60)
      .trim() || item.kind
  }.txt`;
}

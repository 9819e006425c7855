import type { AmendOp, ItemView } from '../../core/internal';
import { send } from '../host';

export function amend(op: AmendOp, items: readonly ItemView[], text?: string): void {
  send({ type: 'amend', op, items: items.map(({ id }) => id), text });
}

interface Operation {
  readonly op: AmendOp;
  readonly label: string;
  readonly icon: string;
  /** Whether it would change the item. */
  readonly applies: (item: ItemView) => boolean;
}

export const OPERATIONS: readonly Operation[] = [
  { op: 'restore', label: 'Restore', icon: 'history', applies: (item) => item.state !== 'active' },
  {
    op: 'elide',
    label: 'Elide',
    icon: 'fold',
    applies: (item) => item.state === 'active' && item.kind !== 'tool',
  },
  { op: 'exclude', label: 'Exclude', icon: 'eye-closed', applies: (item) => item.state !== 'excluded' },
  { op: 'pin', label: 'Pin', icon: 'pin', applies: (item) => !item.pinned },
  { op: 'unpin', label: 'Unpin', icon: 'pinned', applies: (item) => item.pinned },
];

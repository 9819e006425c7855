import { add, type Calibration, EMPTY_TALLY, overhead, price, type Tally } from './calibration';
import type { Item } from './item';
import { type Conversation, type Part, partsOfTurn } from './projection';
import { roughSize } from './size';

export interface Bill {
  /** The cost of each item that is sent, in the order sent. They add up to `total`. */
  readonly costs: ReadonlyMap<string, number>;
  readonly total: number;
  readonly tally: Tally;
}

export function billOf({ system, tools, turns }: Conversation, calibration: Calibration): Bill {
  const costs = new Map<string, number>();
  let tally = EMPTY_TALLY;
  // What the template and fillers add has no item of its own, so the nearest item carries it.
  let carried = overhead(calibration);
  let payer: string | undefined;

  for (const parts of [[...system, ...tools], ...turns.map(partsOfTurn)]) {
    for (const [index, part] of parts.entries()) {
      const own = add(tallyOf(part), { messages: index === 0 ? 1 : 0 });
      tally = add(tally, own);
      carried += price(calibration, own);
      payer = part.item?.id ?? payer;
      if (payer === undefined) continue;
      const charge = Math.max(carried, 1);
      costs.set(payer, (costs.get(payer) ?? 0) + charge);
      carried -= charge;
    }
  }
  let total = 0;
  for (const cost of costs.values()) total += cost;
  return { costs, total, tally };
}

/** What an item would cost if it were sent as `text`. */
export function costAs(item: Item, text: string, calibration: Calibration): number {
  return price(calibration, tallyOf({ item, text }));
}

function tallyOf({ item, text }: Part): Tally {
  const wrapping = add(EMPTY_TALLY, { calls: item?.kind === 'tool_call' ? 1 : 0 });
  if (!item || !text.startsWith(item.content)) return add(wrapping, roughSize(text));
  const whole = add(wrapping, item.size);
  return text.length === item.content.length ? whole : add(whole, roughSize(text.slice(item.content.length)));
}

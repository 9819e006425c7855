import { add, type Calibration, EMPTY_TALLY, price, type Tally } from './calibration';
import type { Item } from './item';
import { type Conversation, type Part, partsOfTurn } from './projection';
import { roughSize, type Size } from './size';

/** What a template wraps around a part. */
export type Wrapping = Pick<Tally, 'messages' | 'calls' | 'preambles'>;

export interface Bill {
  /** The cost of each item that is sent, in the order sent. They add up to `total`. */
  readonly costs: ReadonlyMap<string, number>;
  readonly total: number;
  /** The items whose true cost the server's report will settle, and the tally of all else. */
  readonly fresh: ({ id: string } & Wrapping)[];
  readonly rest: Tally;
}

export function billOf({ system, tools, turns }: Conversation, calibration: Calibration): Bill {
  const costs = new Map<string, number>();
  const fresh: Bill['fresh'] = [];
  let rest = EMPTY_TALLY;
  let total = 0;
  let payer: string | undefined;

  for (const parts of [[...system, ...tools], ...turns.map(partsOfTurn)]) {
    for (const [index, part] of parts.entries()) {
      const { item } = part;
      // A filler has no item of its own, so the item before it pays.
      payer = item?.id ?? payer;
      if (payer === undefined) continue;
      const wrapping = {
        messages: index === 0 ? 1 : 0,
        calls: item?.kind === 'tool_call' ? 1 : 0,
        preambles: total === 0 ? 1 : 0,
      };
      const { known, unsettled } = tallyOf(part, wrapping);
      rest = add(rest, known);
      if (unsettled) fresh.push({ id: payer, ...wrapping });
      const cost = price(calibration, add(known, unsettled ?? {}));
      costs.set(payer, (costs.get(payer) ?? 0) + cost);
      total += cost;
    }
  }
  return { costs, total, fresh, rest };
}

/** What an item would cost if it were sent as `text`. */
export function costAs(item: Item, text: string, calibration: Calibration): number {
  const { known, unsettled } = tallyOf({ item, text }, EMPTY_TALLY);
  return price(calibration, add(known, unsettled ?? {}));
}

/** A long session's window is mostly markers, and every bill asks for them again. */
const standIns = new WeakMap<Item, { text: string; size: Size }>();

function sizeOfStandIn(item: Item, text: string): Size {
  let standIn = standIns.get(item);
  if (standIn?.text !== text) standIns.set(item, (standIn = { text, size: roughSize(text) }));
  return standIn.size;
}

/** A part's measures, with those of an item that was never reported on kept apart. */
function tallyOf({ item, text }: Part, wrapping: Wrapping): { known: Tally; unsettled?: Tally } {
  const wrapped = add(EMPTY_TALLY, wrapping);
  if (!item) return { known: add(wrapped, roughSize(text)) };
  if (text !== item.content && !text.startsWith(item.content))
    return { known: add(wrapped, sizeOfStandIn(item, text)) };
  const note =
    text === item.content ? EMPTY_TALLY : add(EMPTY_TALLY, roughSize(text.slice(item.content.length)));
  const { settled } = item.size;
  return settled === undefined
    ? { known: note, unsettled: add(wrapped, item.size) }
    : { known: add(note, { settled }) };
}

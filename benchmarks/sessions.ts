/** How long a long session takes to open, with its snapshot and without, and what an amend costs the core. */
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { calling, open, read, type Scripted } from '../test/support/scripted';
import { median, milliseconds } from './statistics';

const RUNS = 5;
const EVENTS = 10_000;
/** A model that reads one file over and over is stopped as stuck. */
const FILES = ['a.js', 'b.js', 'c.js', 'd.js'];
const SOURCE = Array.from({ length: 20 }, (_, line) => `export const value${line} = ${line};\n`).join('');

async function grow(t: Scripted, enough: () => boolean): Promise<void> {
  while (!enough()) {
    t.server.reply(...FILES.map((file) => calling(read(file))));
    const { status } = await t.ask('Read them again.');
    if (status !== 'done') throw new Error(`A task ended as ${status}.`);
    t.server.requests.length = t.server.traffic.length = 0;
  }
}

async function timeOpening(t: Scripted, before: () => void): Promise<string> {
  await t.session.close();
  const times: number[] = [];
  for (let run = 0; run < RUNS; run++) {
    before();
    const start = performance.now();
    const session = await t.store.open(t.session.id);
    times.push(performance.now() - start);
    await session.close();
  }
  await t.reopen();
  return `${median(times).toFixed(0)} ms`;
}

async function timeAmending(t: Scripted): Promise<string> {
  const times: number[] = [];
  for (let run = 0; run < 4 * RUNS; run++) {
    times.push(
      await milliseconds(async () => {
        await t.session.send({
          type: 'amend',
          op: run % 2 ? 'restore' : 'elide',
          items: [t.item('tool_result', -1).id],
        });
        await t.session.context();
      }),
    );
  }
  return `${median(times).toFixed(0)} ms`;
}

async function reportOpening(t: Scripted): Promise<void> {
  const withSnapshot = await timeOpening(t, () => undefined);
  const without = await timeOpening(t, () => rmSync(join(dirname(t.log()), 'snapshot.json')));
  console.log(`${t.session.state.seq} events: opens in ${withSnapshot}; without its snapshot in ${without}`);
}

/** Ten rounds of the same tasks, renumbered, since living through so many would take the better part of an hour. */
function repeatLog(file: string, ownItems: number, allItems: number, tasks: number): void {
  const [header = '', created = '', ...events] = readFileSync(file, 'utf8').trim().split('\n');
  const rounds = Array.from({ length: 10 }, (_, round) =>
    events.map((line) =>
      line
        .replace(/^\{"seq":(\d+)/, (_, seq) => `{"seq":${Number(seq) + round * events.length}`)
        .replace(/"i(\d+)"/g, (id, at) =>
          Number(at) > allItems - ownItems ? `"i${Number(at) + round * ownItems}"` : id,
        )
        .replace(/"task":(\d+)/g, (_, task) => `"task":${Number(task) + round * tasks}`),
    ),
  );
  writeFileSync(file, `${[header, created, ...rounds.flat()].join('\n')}\n`);
}

async function measure(): Promise<void> {
  // The window is wide so that the user's own messages, which are never elided, fit to the end.
  const files = Object.fromEntries(FILES.map((file) => [file, SOURCE]));
  const t = await open({ files, model: { window: 131_072 } });
  await grow(t, () => t.session.state.items.length >= 2000);
  console.log(
    `${t.session.state.items.length} items: amend and new context view in ${await timeAmending(t)}`,
  );
  await grow(t, () => t.session.state.seq >= EVENTS);
  await reportOpening(t);
  const { items, tasks } = t.session.state;
  await t.reopen(() =>
    repeatLog(t.log(), items.filter(({ task }) => task > 0).length, items.length, tasks.length),
  );
  await reportOpening(t);
  await t.close();
}

void measure();

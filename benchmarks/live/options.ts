import path from 'node:path';
import { parseArgs } from 'node:util';
import { resultsFile } from '../questions/report';
import type { Task } from '../tasks/task';
import type { Agent } from './agent';
import { KINDS } from './report';
import { type BenchServer, fileNameOf, usersServer } from './server';
import { VARIANTS } from './variants';

export const USAGE = `npm run bench -- [options]

  --base-url URL --model NAME   your own server; by default llama-server is started with the test model
  --variant NAME,…              by default reins; any of:
                                ${Object.keys(VARIANTS).join(', ')}
  --id ID,…                     only these tasks
  --kind KIND,…                 only ${KINDS.join(', ')}
  --seen, --held-out            only the tasks that were, or were not, used for tuning
  --compare                     only the tasks on which variants are compared
  --out FOLDER                  for runs.jsonl, report.md and transcripts
  --fresh                       run the selection again; by default what has a result is skipped
  --replay                      answer a greedy or seeded request that was sent before from its recording
  --time-limit SECONDS          for each task; by default 100 a question and 150 any other prompt
  --list                        print the selected runs that have no result, and stop
  --report                      write the report from the results at hand, and stop`;

export interface Job {
  readonly variant: string;
  readonly agent: Agent;
  readonly task: Task;
}

export interface Options {
  readonly action: 'run' | 'list' | 'report' | 'help';
  readonly jobs: readonly Job[];
  /** Absent for the test model. */
  readonly server?: BenchServer;
  readonly out: string;
  readonly fresh: boolean;
  readonly replay: boolean;
  readonly limitSeconds?: number;
}

const text = { type: 'string' } as const;
const list = { type: 'string', multiple: true } as const;
const flag = { type: 'boolean', default: false } as const;
const FLAGS = {
  ...{ 'base-url': text, model: text, out: text, 'time-limit': text, variant: list, id: list, kind: list },
  ...{ seen: flag, 'held-out': flag, compare: flag, fresh: flag, replay: flag },
  ...{ list: flag, report: flag, help: flag },
};

export function parseOptions(args: string[], tasks: readonly Task[]): Options {
  const { values } = parseArgs({ args, options: FLAGS });
  const { 'base-url': baseUrl, model, 'time-limit': limit, fresh, replay } = values;
  if ((baseUrl === undefined) !== (model === undefined))
    throw new Error('Give --base-url and --model together.');
  if (limit !== undefined && !(Number(limit) > 0)) throw new Error('--time-limit takes a number of seconds.');

  const ids = chosen(
    'task',
    values.id,
    tasks.map(({ id }) => id),
  );
  const kinds = chosen('kind', values.kind, KINDS);
  const selected = tasks.filter(
    ({ id, kind, heldOut, compare }) =>
      ids.includes(id) &&
      kinds.includes(kind) &&
      (compare || !values.compare) &&
      (values.seen === values['held-out'] || heldOut === values['held-out']),
  );
  const variants = chosen('variant', values.variant ?? ['reins'], Object.keys(VARIANTS));
  const jobs = Object.entries(VARIANTS)
    .filter(([variant]) => variants.includes(variant))
    .flatMap(([variant, agent]) =>
      selected.filter((task) => agent.takes(task)).map((task) => ({ variant, agent, task })),
    );
  if (jobs.length === 0) throw new Error('No task fits all of these options.');

  return {
    action: (['help', 'list', 'report'] as const).find((action) => values[action]) ?? 'run',
    jobs,
    server: baseUrl === undefined || model === undefined ? undefined : usersServer(baseUrl, model),
    out: path.resolve(values.out ?? resultsFile(model === undefined ? 'live' : `live-${fileNameOf(model)}`)),
    fresh,
    replay,
    limitSeconds: limit === undefined ? undefined : Number(limit),
  };
}

/** All that are known, unless some are named. */
function chosen(noun: string, given: string[] | undefined, known: readonly string[]): readonly string[] {
  const names = given?.flatMap((value) => value.split(',')) ?? known;
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new Error(`There is no ${noun} "${unknown}". Choose from: ${known.join(', ')}.`);
  return names;
}

/**
 * The evidence gate on 100 right answers and 50 with an invented reference, about ten real packages. A scripted model
 * reads what each answer rests on, and gives the answer. The answers are model-written, without sight of the gate.
 */
import { readFileSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { createNodeHost, modeSchema } from '../core/internal';
import { open } from '../test/support/scripted';
import { tempFolder } from '../test/support/temp-workspace';
import { packageFolder } from './questions/questions';

const caseSchema = z.object({
  id: z.string(),
  package: z.string(),
  mode: modeSchema,
  prompt: z.string(),
  read: z.array(z.object({ path: z.string(), startLine: z.number(), endLine: z.number() })),
  answer: z.string(),
  invented: z.string().optional(),
});
type Case = z.infer<typeof caseSchema>;

function casesIn(name: string): Case[] {
  const lines = readFileSync(path.join(__dirname, 'gate', `${name}.jsonl`), 'utf8')
    .trim()
    .split('\n');
  return lines.map((line) => caseSchema.parse(JSON.parse(line)));
}

/** Why the answer was sent back, if it was, and the names that were marked in it. */
async function judge({
  package: spec,
  mode,
  prompt,
  read,
  answer,
}: Case): Promise<{ reason?: string; unknown: readonly string[] }> {
  const calls = read.map(({ path: file, startLine, endLine }) => ({
    name: 'read_file',
    arguments: { path: file, start_line: startLine, end_line: endLine },
  }));
  const t = await open(
    { mode, replies: calls.length > 0 ? [{ calls }] : [], model: { window: 65_536 } },
    async () => ({
      host: await createNodeHost(packageFolder(spec)),
      stateDir: tempFolder(),
    }),
  );
  // Those that rest on no reading are greetings and general answers, and a model would say so.
  t.server.always(answer).choosing('no');
  return t.ask(prompt).finally(() => t.close());
}

async function main(): Promise<void> {
  const [right, invented] = [casesIn('right'), casesIn('invented')];
  const counts = { sentBack: 0, marked: 0, caught: 0 };
  for (const each of right) {
    const { reason, unknown } = await judge(each);
    if (reason !== undefined) console.log(`Sent back: ${each.id}. ${reason}`);
    counts.sentBack += Number(reason !== undefined);
    counts.marked += Number(unknown.length > 0);
  }
  for (const each of invented) {
    const { reason, unknown } = await judge(each);
    const isCaught = reason !== undefined || unknown.some((name) => each.invented?.includes(name));
    if (!isCaught) console.log(`Missed: ${each.id}. ${each.invented}`);
    counts.caught += Number(isCaught);
  }
  console.log(
    `Of ${right.length} right answers, ${counts.sentBack} were sent back and ${counts.marked} had a name marked.`,
  );
  console.log(`Of ${invented.length} invented references, ${counts.caught} were marked or sent back.`);
}

void main();

/** A Jupyter notebook: JSON, with the fields that version 4 of its format requires. */
import { findNodeAtLocation, parseTree } from 'jsonc-parser';
import * as z from 'zod';
import { jsonFaults } from './json';
import { type Fault, lineAt } from './problem';

const ESCAPING = 'A cell\'s source is JSON strings: write " as \\" and a line break as \\n.';

const cell = { metadata: z.object({}), source: z.union([z.string(), z.array(z.string())]) };
const notebookSchema = z.object({
  nbformat: z.number(),
  nbformat_minor: z.number(),
  metadata: z.object({}),
  cells: z.array(
    z.discriminatedUnion('cell_type', [
      z.object({ cell_type: z.literal(['markdown', 'raw']), ...cell }),
      z.object({
        cell_type: z.literal('code'),
        ...cell,
        outputs: z.array(z.object({ output_type: z.string() })),
        execution_count: z.number().nullable(),
      }),
    ]),
  ),
});

export function notebookFaults(text: string): Fault[] {
  const [broken] = jsonFaults(text);
  if (broken) return [{ ...broken, message: `${broken.message} ${ESCAPING}` }];
  const root = parseTree(text);
  if (!root) return [];
  return (notebookSchema.safeParse(JSON.parse(text)).error?.issues ?? []).map(({ path, message }) => {
    const place = path.filter((step) => typeof step !== 'symbol');
    const found = findNodeAtLocation(root, place);
    const { offset } = found ?? findNodeAtLocation(root, place.slice(0, -1)) ?? root;
    const what = `${place.join('.') || 'the top level'} is ${found ? `wrong (${message})` : 'missing'}`;
    return { line: lineAt(text, offset), message: `Invalid notebook: ${what}.` };
  });
}

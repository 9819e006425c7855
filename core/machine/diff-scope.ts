import * as z from 'zod';

/** Only these files. */
const paths = z.array(z.string()).optional();

/** What REVIEW looks at: the working tree, the index, or everything since a branch. */
export const diffScopeSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.enum(['working', 'staged']), paths }),
  z.object({ kind: z.literal('branch'), branch: z.string().min(1), paths }),
]);

export type DiffScope = z.infer<typeof diffScopeSchema>;

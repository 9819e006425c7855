import * as z from 'zod';
import type { Project } from './project';

const configSchema = z.object({
  repos: z.array(z.object({ hooks: z.array(z.object({ id: z.string() })) }).catch({ hooks: [] })),
});

/** The ids of the project's pre-commit hooks, by which it declares a formatter that needs no settings. */
export async function hooksOf(project: Project): Promise<string[]> {
  const config = await project.yaml('.', '.pre-commit-config.yaml', configSchema);
  return config?.repos.flatMap(({ hooks }) => hooks.map(({ id }) => id)) ?? [];
}

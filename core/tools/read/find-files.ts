import * as z from 'zod';
import { shortenToFit } from '../../context/tokens';
import { nearestPaths } from '../../workspace/nearest';
import type { Workspace } from '../../workspace/ports';
import { readingTool } from '../file-tool';
import { nameSchema } from '../tool';
import { pageOfPaths, splitOffset } from './page';

const FIND_FILES = {
  name: 'find_files',
  description: 'Find files by name, such as **/*.test.ts.',
  parameters: z.object({ glob: nameSchema }),
};

export const findFiles = readingTool(FIND_FILES, async (args, { workspace, budget }) => {
  const { text: glob, skip } = splitOffset(args.glob);
  const paths = await firstMatches(workspace, glob);
  const content =
    paths.length > 0
      ? pageOfPaths(paths, { tool: FIND_FILES.name, key: 'glob', text: glob, skip }, budget)
      : shortenToFit(await noFileMatches(workspace, glob), budget);
  return { label: glob, content };
});

/** The glob as written, or else as part of a name: `slug` finds `src/slugify.ts`. */
async function firstMatches(workspace: Workspace, glob: string): Promise<string[]> {
  const paths = await workspace.files(glob);
  return paths.length > 0 || /[*?/\\!]/.test(glob) ? paths : workspace.files(`*${glob.trim()}*`);
}

export async function noFileMatches(workspace: Workspace, glob: string): Promise<string> {
  const [deeper] = await workspace.files(glob.replace(/[^/]*$/, '**/$&').replace(/^(?:\.\/)?/, '**/'));
  if (deeper !== undefined) return `No file matches the glob. Use **/ to cross folders, as for ${deeper}.`;
  const nearest = nearestPaths(glob.replaceAll('*', ''), await workspace.files());
  return nearest.length > 0
    ? `No file matches the glob. Did you mean ${nearest.join(' or ')}?`
    : 'No file matches the glob. Try a wider one; for ignored files, begin it with their folder.';
}

import type { Masker } from '../workspace/secrets/masker';
import type { ChangeSet } from './change-set';
import { type Content, decodeContent } from './content';

/**
 * A caution for each file that loses a secret which no changed file holds afterwards. The model never saw the value,
 * so it cannot put it back, and the file may be its only copy. A file that is deleted by name is no such slip.
 */
export async function removedSecrets(changes: ChangeSet, masker: Masker): Promise<string[]> {
  const cautions: string[] = [];
  for (const { path, before } of changes.filter(({ after }) => after !== null)) {
    const { masks } = await masker.text(await textOf(before));
    if (masks.size === 0) continue;
    const afters = await Promise.all(changes.map(({ after }) => textOf(after)));
    if ([...masks.values()].some((value) => !afters.some((after) => after.includes(value))))
      cautions.push(`This removes a secret from ${path}. The model saw only its mask.`);
  }
  return cautions;
}

async function textOf(content: Content): Promise<string> {
  return (await decodeContent(content))?.text ?? '';
}

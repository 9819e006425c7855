import { decodeText } from '../text';
import type { Masker } from './masker';

/** One file's bytes before and after, in base64, as a change set holds them. */
interface Change {
  readonly path: string;
  readonly before: string | null;
  readonly after: string | null;
}

/**
 * A caution for each file that loses a secret which no changed file holds afterwards. The model never saw the value,
 * so it cannot put it back, and the file may be its only copy.
 */
export async function removedSecrets(changes: readonly Change[], masker: Masker): Promise<string[]> {
  const afters = await Promise.all(changes.map(({ after }) => textOf(after)));
  const cautions: string[] = [];
  for (const { path, before } of changes) {
    const { masks } = await masker.text(await textOf(before));
    if ([...masks.values()].some((value) => !afters.some((after) => after.includes(value))))
      cautions.push(`This removes a secret from ${path}. The model saw only its mask.`);
  }
  return cautions;
}

async function textOf(content: string | null): Promise<string> {
  return (await decodeText(Buffer.from(content ?? '', 'base64')))?.text ?? '';
}

import { createHash } from 'node:crypto';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import * as z from 'zod';

const placeSchema = z.object({ session: z.string().optional(), stepping: z.boolean() });
type Place = z.infer<typeof placeSchema>;

/**
 * Where a folder's window left off. It is a file and not `workspaceState`, which a browser
 * writes some seconds late and so loses in a quick reload.
 */
export class Bookmark {
  private readonly file: string;

  constructor(storage: string, folder: string) {
    this.file = path.join(storage, `${createHash('sha256').update(folder).digest('hex').slice(0, 32)}.json`);
  }

  async read(): Promise<Place> {
    try {
      return placeSchema.parse(JSON.parse(await readFile(this.file, 'utf8')));
    } catch {
      return { stepping: false };
    }
  }

  async write(place: Place): Promise<void> {
    await mkdir(path.dirname(this.file), { recursive: true });
    await writeFile(this.file, JSON.stringify(place));
  }
}

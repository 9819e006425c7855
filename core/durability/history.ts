import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { parseJson } from '../base/json';

const MOST_ENTRIES = 500;
const LONGEST_ENTRY = 20_000;

/**
 * What was entered at the terminal in one workspace: a JSON string a line, for this user's eyes only.
 * Entries are appended, so two terminals lose none of each other's. It is a comfort, and never a reason to fail.
 */
export class History {
  /** Newest first. */
  readonly entries: string[];
  private readonly file: string;
  /** All that the file held, oldest first. */
  private readonly stored: string[];

  constructor(stateDir: string, workspace: string) {
    const name = createHash('sha256').update(workspace).digest('hex').slice(0, 16);
    this.file = join(stateDir, 'history', `${name}.jsonl`);
    const lines = quietly(() => fs.readFileSync(this.file, 'utf8').split('\n')) ?? [];
    this.stored = lines.map(parseJson).filter((entry) => typeof entry === 'string');
    this.entries = [...new Set(this.stored.toReversed())];
    this.entries.splice(MOST_ENTRIES);
    if (lines.length > 2 * MOST_ENTRIES) this.save(this.entries.toReversed(), 'w');
  }

  /** As in a shell, an entry that begins with a space is not kept. */
  add(entry: string): void {
    if (entry.trim() === '' || entry === this.entries[0]) return;
    this.entries.unshift(entry);
    if (!entry.startsWith(' ') && entry.length <= LONGEST_ENTRY) this.save([entry], 'a');
  }

  /** Drops the entries that sent these prompts, bare or behind a slash command. */
  forget(prompts: readonly string[]): void {
    const sent = (entry: string): boolean =>
      prompts.some((prompt) => entry === prompt || (entry.startsWith('/') && entry.endsWith(` ${prompt}`)));
    const kept = this.stored.filter((entry) => !sent(entry.trim()));
    if (kept.length < this.stored.length) this.save(kept, 'w');
  }

  private save(entries: readonly string[], flag: 'a' | 'w'): void {
    quietly(() => {
      fs.mkdirSync(dirname(this.file), { recursive: true, mode: 0o700 });
      const text = entries.map((entry) => `${JSON.stringify(entry)}\n`).join('');
      fs.writeFileSync(this.file, text, { flag, mode: 0o600 });
    });
  }
}

function quietly<Value>(attempt: () => Value): Value | undefined {
  try {
    return attempt();
  } catch {
    return undefined;
  }
}

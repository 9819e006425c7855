/** What the user has said about each server. It is kept outside the workspace, which therefore cannot grant itself anything. */
import { join } from 'node:path';
import * as z from 'zod';
import { ReinsError } from '../../base/errors';
import { parseJson } from '../../base/json';
import { writeDurably } from '../../durability/durable-file';
import { waitForLock } from '../../durability/lock';
import { readDisk } from '../../workspace/disk';

const FILE = 'mcp-consent.json';
const HEADER = { format: 'reins-mcp-consent', version: 1 } as const;
const LOCK_WAIT_MS = 5000;

const consentSchema = z.object({
  workspace: z.string(),
  server: z.string(),
  /** Of the launch. With another, nothing here holds. */
  fingerprint: z.string(),
  allowed: z.boolean(),
  readOnlyTools: z.array(z.string()),
});
export type Consent = z.infer<typeof consentSchema>;

const fileSchema = z.object({
  format: z.literal(HEADER.format),
  version: z.literal(HEADER.version),
  consents: z.array(consentSchema),
});

export async function readConsents(stateDir: string): Promise<Consent[]> {
  const bytes = await readDisk(stateDir, FILE);
  if (!bytes) return [];
  const { data } = fileSchema.safeParse(parseJson(Buffer.from(bytes).toString()));
  if (data) return data.consents;
  const cause = `${join(stateDir, FILE)} is damaged or from a newer Reins, so no consent in it counts.`;
  throw new ReinsError('consent_unreadable', cause, 'Update Reins, or delete the file to be asked again.');
}

type ConsentKey = Pick<Consent, 'workspace' | 'server' | 'fingerprint'>;

export function consentTo(subject: ConsentKey, consents: readonly Consent[]): Consent | undefined {
  return consents.find((each) => isSameServer(each, subject) && each.fingerprint === subject.fingerprint);
}

/** Under a lock, since another window may be saving its own answer. */
export async function changeConsent(
  stateDir: string,
  subject: ConsentKey,
  change: (before: Consent | undefined) => Omit<Consent, keyof ConsentKey>,
): Promise<void> {
  const file = join(stateDir, FILE);
  const lock = await waitForLock(`${file}.lock`, LOCK_WAIT_MS);
  if (!lock) throw new ReinsError('consent_locked', `Another process is writing ${file}.`, 'Try again.');
  try {
    const before = await readConsents(stateDir);
    const others = before.filter((each) => !isSameServer(each, subject));
    const consents = [...others, { ...subject, ...change(consentTo(subject, before)) }];
    await writeDurably(file, `${JSON.stringify({ ...HEADER, consents }, null, 2)}\n`);
  } finally {
    await lock.release();
  }
}

function isSameServer(a: ConsentKey, b: ConsentKey): boolean {
  return a.workspace === b.workspace && a.server === b.server;
}

/** One session on disk. The log is the truth; the other files can be rebuilt from it. */
import fs from 'node:fs';
import { join } from 'node:path';
import { setImmediate as pause } from 'node:timers/promises';
import * as z from 'zod';
import { readCache, writeCache } from '../../base/cache-file';
import { messageOf, ReinsError } from '../../base/errors';
import { conforms, parseJson } from '../../base/json';
import { writeDurably } from '../../durability/durable-file';
import { damaged, type Position, positionSchema, readLog } from '../../durability/event-log';
import { eventSchema, type LoggedEvent } from '../../machine/events';
import { fold, initialState } from '../../machine/fold';
import { type State, stateSchema } from '../../machine/state';

const ITEMS_AT_ONCE = 100;
const BYTES_AT_ONCE = 8192;

const snapshotSchema = z.object({ version: z.literal(1), position: positionSchema, state: stateSchema });

const aboutSchema = z.object({ version: z.literal(1), workspace: z.string(), title: z.string() });
export type About = Pick<State, 'workspace' | 'title'>;

export function sessionsIn(stateDir: string): string {
  return join(stateDir, 'sessions');
}

export class SessionFolder {
  readonly path: string;
  readonly log: string;
  readonly lock: string;

  constructor(
    stateDir: string,
    readonly id: string,
  ) {
    this.path = join(sessionsIn(stateDir), id);
    this.log = join(this.path, 'log.jsonl');
    this.lock = join(this.path, 'lock');
  }

  static existing(stateDir: string, id: string): SessionFolder {
    const folder = new SessionFolder(stateDir, id);
    if (/^[\w-]+$/.test(id) && fs.existsSync(folder.log)) return folder;
    const cause = `There is no session "${id}" in ${stateDir}.`;
    throw new ReinsError(
      'unknown_session',
      cause,
      'List the sessions for their ids, or check the state folder.',
    );
  }

  events(): LoggedEvent[] {
    return readLog(this.log, eventSchema).events;
  }

  /** The events up to `seq` of a log that has been loaded, read in pieces so that other work goes on. */
  async *replay(seq: number): AsyncGenerator<LoggedEvent> {
    let [line, rest] = [0, ''];
    const pieces: AsyncIterable<string> = fs.createReadStream(this.log, {
      encoding: 'utf8',
      highWaterMark: BYTES_AT_ONCE,
    });
    for await (const piece of pieces) {
      const [first = '', ...others] = piece.split('\n');
      const lines = [rest + first, ...others];
      rest = lines.pop() ?? '';
      for (const text of lines) {
        // The first is the header.
        if (line++ === 0 || text.trim() === '') continue;
        const event = parseJson(text);
        if (!conforms(eventSchema, event)) throw damaged(this.log, `line ${line} is no event`);
        const logged = event as LoggedEvent;
        if (logged.seq > seq) return;
        yield logged;
      }
    }
  }

  /** The state, from the snapshot and the events after it where the snapshot still matches the log. */
  load(): { state: State; bytes: Buffer; snapshotSeq: number } {
    const snapshot = readCache(join(this.path, 'snapshot.json'), snapshotSchema);
    const { events, bytes } = readLog(this.log, eventSchema, snapshot?.position);
    const [first] = events;
    try {
      if (first?.type === 'session.created') {
        return { state: fold(initialState(first), events.slice(1)), bytes, snapshotSeq: 0 };
      }
      if (snapshot && bytes.length >= snapshot.position.length && first?.seq !== 1) {
        return { state: fold(snapshot.state, events), bytes, snapshotSeq: snapshot.state.seq };
      }
    } catch (error) {
      throw damaged(this.log, `its events do not fit together (${messageOf(error)})`);
    }
    throw damaged(this.log, 'its first event is missing');
  }

  /** The items are nearly all of it, and are serialized a few at a time so that other work goes on. */
  async saveSnapshot({ items, ...rest }: State, position: Position): Promise<void> {
    const end = ']}}';
    const frame = JSON.stringify({ version: 1, position, state: { ...rest, items: [] } });
    const pieces = [Buffer.from(frame.slice(0, -end.length))];
    for (let at = 0; at < items.length; at += ITEMS_AT_ONCE) {
      await pause();
      const some = JSON.stringify(items.slice(at, at + ITEMS_AT_ONCE)).slice(1, -1);
      pieces.push(Buffer.from(at > 0 ? `,${some}` : some));
    }
    await writeDurably(join(this.path, 'snapshot.json'), Buffer.concat([...pieces, Buffer.from(end)]));
  }

  /** Enough for a list of sessions, without reading each log. */
  about(): About {
    return readCache(join(this.path, 'about.json'), aboutSchema) ?? this.load().state;
  }

  saveAbout({ workspace, title }: About): void {
    const file = join(this.path, 'about.json');
    // Should there be no room for the new one, the log is read in its place.
    fs.rmSync(file, { force: true });
    writeCache(file, { version: 1, workspace, title });
  }
}

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';

export const KEYS = { up: '\x1b[A', backspace: '\x7f', ctrlC: '\x03', ctrlD: '\x04', altEnter: '\x1b\r' };
export const pasted = (text: string) => `\x1b[200~${text}\x1b[201~`;

const PATIENCE_MS = 45_000;

/** A command in a real pseudo-terminal, with the test as the person at it. */
export class Pty {
  /** Every byte that the terminal got. */
  raw = '';
  readonly exited: Promise<number>;
  private readonly child;
  private seen = 0;

  constructor(command: string[], env: NodeJS.ProcessEnv) {
    this.child = spawn('python3', [join(__dirname, 'relay.py'), ...command], {
      env,
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    this.child.stdout.setEncoding('utf8').on('data', (text) => (this.raw += text));
    this.child.stdin.on('error', () => undefined);
    this.exited = once(this.child, 'close').then(([code]) => code);
  }

  get text() {
    return stripVTControlCharacters(this.raw).replaceAll('\r', '');
  }

  press(keys: string) {
    this.child.stdin.write(keys);
  }

  /** Waits for text that comes after what was last waited for. Returns all up to its end. */
  async sees(wanted: string | RegExp) {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    for (;;) {
      const fresh = this.text.slice(this.seen);
      const found = typeof wanted === 'string' ? wanted : wanted.exec(fresh)?.[0];
      if (found !== undefined && fresh.includes(found)) {
        const shown = fresh.slice(0, fresh.indexOf(found) + found.length);
        this.seen += shown.length;
        return shown;
      }
      await once(this.child.stdout, 'data', { signal }).catch(() =>
        assert.fail(`No ${wanted} in:\n${fresh}`),
      );
    }
  }

  /** Enters a line, and returns what is shown until `until`: by default, the next prompt. */
  enter(line: string, until: string | RegExp = /\n\n\w+(, stepping)?> /) {
    this.press(`${line}\r`);
    return this.sees(until);
  }

  /** Closes the terminal, as closing its window does. */
  hangUp() {
    this.child.stdin.end();
    return this.exited;
  }
}

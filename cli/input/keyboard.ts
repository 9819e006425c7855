import { emitKeypressEvents, type Key } from 'node:readline';

export type Input =
  | { readonly kind: 'key'; readonly text: string | undefined; readonly key: Key }
  | { readonly kind: 'paste'; readonly text: string }
  /** The terminal has gone, or Reins was told to leave. */
  | { readonly kind: 'end' };

const BRACKETED_PASTE = { on: '\x1b[?2004h', off: '\x1b[?2004l' };
const INTERRUPTED = 130;

export function isControl(input: Input, name: string): boolean {
  return input.kind === 'key' && input.key.ctrl === true && input.key.name === name;
}

export function isEnter(input: Input | undefined): boolean {
  return input?.kind === 'key' && (input.key.name === 'return' || input.key.name === 'enter');
}

/** Stops the task under way. False if there is none. */
export function interrupt(): boolean {
  return process.emit('SIGINT');
}

/**
 * The terminal's keys, read raw. Ctrl-C is then a key and no signal, so it stops a task
 * and spares the engine and the MCP servers, which share our process group.
 */
class Keyboard {
  private holders = 0;
  private listener: ((input: Input) => void) | undefined;
  private typedAhead: Input[] = [];
  private burst: Input[] = [];
  private pasted: string | undefined;
  private ended = false;

  async holding<Value>(use: () => Promise<Value>): Promise<Value> {
    if (this.holders++ === 0) this.take();
    try {
      return await use();
    } finally {
      if (--this.holders === 0) this.release();
    }
  }

  /** Gives the terminal to another program for the time of `use`. */
  lending(use: () => void): void {
    if (this.holders > 0) this.release();
    try {
      use();
    } finally {
      if (this.holders > 0) this.take();
    }
  }

  listen(listener: ((input: Input) => void) | undefined): void {
    this.listener = listener;
    if (this.ended) listener?.({ kind: 'end' });
  }

  get isListening(): boolean {
    return this.listener !== undefined;
  }

  /** Hands the listener what was typed while nobody listened. */
  catchUp(): void {
    for (let input; this.listener && (input = this.typedAhead.shift());) this.listener(input);
  }

  readonly end = (): void => {
    this.ended = true;
    this.listener?.({ kind: 'end' });
  };

  /** Ctrl-Z. A signal to oneself is delivered at once, so this returns when the shell says `fg`. */
  suspend(): void {
    if (process.platform !== 'win32') this.lending(() => process.kill(process.pid, 'SIGTSTP'));
  }

  private take(): void {
    emitKeypressEvents(process.stdin);
    process.stdin.on('keypress', this.press).on('end', this.end).on('error', this.end);
    process.stdin.setRawMode(true).resume();
    process.stderr.write(BRACKETED_PASTE.on);
    process.on('exit', this.release);
  }

  private readonly release = (): void => {
    process.off('exit', this.release);
    process.stderr.write(BRACKETED_PASTE.off);
    process.stdin.setRawMode(false).pause();
    process.stdin.off('keypress', this.press).off('end', this.end).off('error', this.end);
  };

  private readonly press = (text: string | undefined, key: Key): void => {
    if (key.name === 'paste-start') this.pasted = '';
    else if (this.pasted === undefined) this.gather({ kind: 'key', text, key });
    // Ctrl-C is the way out of a paste whose end never comes.
    else if (key.name !== 'paste-end' && key.sequence !== '\x03') this.pasted += key.sequence ?? '';
    else {
      this.gather({ kind: 'paste', text: this.pasted.replace(/\r\n?/g, '\n') });
      this.pasted = undefined;
    }
  };

  /** The keys of one read arrive in one tick. */
  private gather(input: Input): void {
    if (this.burst.length === 0) queueMicrotask(() => asTyped(this.burst.splice(0)).forEach(this.deliver));
    if (sequenceOf(input) !== '\n' || sequenceOf(this.burst.at(-1)) !== '\r') this.burst.push(input);
  }

  private readonly deliver = (input: Input): void => {
    if (this.listener) return this.listener(input);
    if (isControl(input, 'z')) return this.suspend();
    if (input.kind === 'key' && input.key.name === 'escape') return void interrupt();
    if (!isControl(input, 'c')) return void this.typedAhead.push(input);
    // With no task to stop it is kept for the next prompt, unless that is slow in coming and the person insists.
    const insists = this.typedAhead.some((earlier) => isControl(earlier, 'c'));
    this.typedAhead = interrupt() ? [] : [input];
    if (insists && this.typedAhead.length > 0) process.exit(INTERRUPTED);
  };
}

function sequenceOf(input: Input | undefined): string | undefined {
  return input?.kind === 'key' ? input.key.sequence : undefined;
}

/** Some terminals do not mark a paste. Nobody types several lines in one read, unless they are commands. */
function asTyped(burst: Input[]): Input[] {
  const body = isEnter(burst.at(-1)) ? burst.slice(0, -1) : burst;
  const text = body.map((input) => (isEnter(input) ? '\n' : (sequenceOf(input) ?? '\0'))).join('');
  const isPaste = /\S\s*\n/.test(text) && !/[^\P{Cc}\n\t]|^\/[\w-]+( |$)/mu.test(text);
  return isPaste ? [{ kind: 'paste', text }, ...burst.slice(body.length)] : burst;
}

export const keyboard = new Keyboard();

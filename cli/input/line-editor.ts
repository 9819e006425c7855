/** Reading a line from the person at the terminal. */
import { clearScreenDown, createInterface, cursorTo, type Interface, moveCursor } from 'node:readline';
import { PassThrough } from 'node:stream';
import { escapeControls } from '../../core/internal';
import { err, showStatus } from '../terminal';
import { Folds, LINE_BREAK } from './folds';
import { type Input, interrupt, isControl, isEnter, keyboard } from './keyboard';

export interface Completions {
  /** The end of the text that a choice replaces. */
  readonly typed: string;
  readonly choices: readonly { word: string; detail: string }[];
}

export interface LineOptions {
  /** Newest first. */
  readonly history?: readonly string[];
  /** Whether keys that were pressed before the prompt appeared count. They must never answer a question. */
  readonly typeAhead?: boolean;
  readonly complete?: (beforeCursor: string) => Promise<Completions>;
  readonly onEdit?: (line: string) => void;
}

const MOST_CHOICES = 50;

export function canAsk(): boolean {
  return err.isTerminal && process.stdin.isTTY;
}

/** `undefined` at Ctrl-D, or at Ctrl-C on an empty line, which also stops the task under way. */
export function readLine(prompt: string, options: LineOptions = {}): Promise<string | undefined> {
  showStatus('');
  if (!err.isCapable) return readPlainLine(prompt);
  return keyboard.holding(() => new Promise((resolve) => new LineEditor(options, resolve).open(prompt)));
}

export async function ask(question: string): Promise<string | undefined> {
  return (await readLine(escapeControls(question)))?.trim();
}

/** Like `ask`, and nothing that is typed is shown. */
export function askSecret(question: string): Promise<string | undefined> {
  err.write(question);
  let secret = '';
  const read = new Promise<string | undefined>((resolve) =>
    keyboard.listen((input) => {
      if (input.kind === 'end' || isControl(input, 'c') || isControl(input, 'd')) resolve(undefined);
      else if (isEnter(input)) resolve(secret.trim());
      else if (input.kind === 'key' && input.key.name === 'backspace') secret = secret.replace(/.$/su, '');
      else secret += input.text ?? '';
    }),
  );
  return keyboard
    .holding(() => read)
    .finally(() => {
      keyboard.listen(undefined);
      err.line();
    });
}

/** A dumb terminal edits its lines itself. */
function readPlainLine(prompt: string): Promise<string | undefined> {
  const lines = createInterface({ input: process.stdin, terminal: false });
  const close = (): void => lines.close();
  process.stderr.write(prompt);
  process.once('SIGINT', close);
  return new Promise<string | undefined>((resolve) => {
    lines.once('line', resolve).once('close', () => resolve(undefined));
  }).finally(() => {
    process.off('SIGINT', close);
    close();
  });
}

/** Readline does the editing. It is fed key by key, so that pastes, Tab and Ctrl-C can be ours. */
class LineEditor {
  private readonly folds = new Folds();
  private readonly readline: Interface;
  private isOpen = true;

  constructor(
    private readonly options: LineOptions,
    private readonly resolve: (line: string | undefined) => void,
  ) {
    const history = (options.history ?? []).map((entry) => this.folds.fold(entry));
    this.readline = createInterface({
      input: new PassThrough(),
      output: process.stderr,
      terminal: true,
      history,
    });
  }

  open(prompt: string): void {
    this.readline.once('line', (line) => this.close(this.folds.unfold(line)));
    this.readline.setPrompt(prompt);
    this.readline.prompt();
    this.listen();
  }

  private listen(): void {
    keyboard.listen((input) => this.take(input));
    if (this.options.typeAhead) keyboard.catchUp();
  }

  private get beforeCursor(): string {
    return this.readline.line.slice(0, this.readline.cursor);
  }

  private take(input: Input): void {
    const { readline } = this;
    const leaves = readline.line === '' && (isControl(input, 'c') || isControl(input, 'd'));
    if (leaves || input.kind === 'end') {
      err.line();
      this.close(undefined);
      if (isControl(input, 'c')) interrupt();
      return;
    }
    if (input.kind === 'paste') readline.write(this.folds.fold(input.text));
    else this.press(input);
    if (this.isOpen) this.options.onEdit?.(readline.line);
  }

  private press(input: Extract<Input, { kind: 'key' }>): void {
    const { readline, beforeCursor } = this;
    const { text, key } = input;
    const label = key.name === 'backspace' ? this.folds.labelEnding(beforeCursor) : undefined;
    if (isControl(input, 'c')) {
      readline.write(null, { ctrl: true, name: 'e' });
      readline.write(null, { ctrl: true, name: 'u' });
    } else if (isControl(input, 'z')) this.above(() => keyboard.suspend());
    else if (isEnter(input) && key.meta) readline.write(LINE_BREAK);
    else if (isEnter(input) && beforeCursor.endsWith('\\')) this.replace('\\', LINE_BREAK);
    else if (key.name === 'tab') void this.complete();
    else if (label) this.replace(label, '');
    else readline.write(text ?? null, key);
  }

  private replace(typed: string, text: string): void {
    [...typed].forEach(() => this.readline.write(null, { name: 'backspace' }));
    this.readline.write(text);
  }

  /** Keys that follow Tab wait for what it inserts. */
  private async complete(): Promise<void> {
    if (!this.options.complete) return;
    keyboard.listen(undefined);
    const found = await this.options.complete(this.beforeCursor).catch(() => undefined);
    if (found) this.offer(found);
    this.listen();
  }

  private offer({ typed, choices }: Completions): void {
    const [first, second] = choices;
    if (!first) return;
    if (!second) return this.replace(typed, `${this.folds.fold(first.word)} `);

    const shared = commonStart(choices.map(({ word }) => word));
    if (shared.length > typed.length && shared.startsWith(typed))
      return this.replace(typed, this.folds.fold(shared));
    this.above(() => {
      err.table(
        choices.slice(0, MOST_CHOICES).map(({ word, detail }) => [`  ${word}`, detail]),
        () => 'dim',
      );
      if (choices.length > MOST_CHOICES) err.line(`  and ${choices.length - MOST_CHOICES} more`, 'dim');
    });
  }

  /** Takes the line off the screen, and draws it again below whatever `print` writes. */
  private above(print: () => void): void {
    const { rows } = this.readline.getCursorPos();
    moveCursor(process.stderr, 0, -rows);
    cursorTo(process.stderr, 0);
    clearScreenDown(process.stderr);
    print();
    // Readline begins by going up as many rows as it last drew.
    err.write('\n'.repeat(rows));
    this.readline.prompt(true);
  }

  private close(line: string | undefined): void {
    this.isOpen = false;
    keyboard.listen(undefined);
    this.readline.close();
    this.resolve(line);
  }
}

function commonStart(words: readonly string[]): string {
  const [first = ''] = words;
  let start = '';
  for (const character of first) {
    if (!words.every((word) => word.startsWith(start + character))) break;
    start += character;
  }
  return start;
}

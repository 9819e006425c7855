const HEAD_LENGTH = 256 * 1024;
const TAIL_LENGTH = 256 * 1024;

/* eslint-disable no-control-regex -- these patterns exist to find control characters */
/** A control sequence, a string such as a title or link, a short escape, or a lone control character. */
const ESCAPE =
  /\x1b(?:\[[0-?]{0,64}[ -/]{0,4}[@-~]|[\]PX^_][^\x07\x1b\n]{0,2048}|[ -/]{0,4}[0-~])|[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]/g;
/** An end of text whose meaning depends on what comes next. */
const UNFINISHED = /(?:\x1b(?:\[[0-?]{0,64}[ -/]{0,4}|[\]PX^_][^\x07\x1b\n]{0,2048}|[ -/]{0,4}))$/;
/* eslint-enable no-control-regex */

/** Takes a terminal's output in chunks, cut anywhere, and passes it on with plain line ends and no escapes. */
export function plainTextStream(emit: (text: string) => void): (chunk: string) => void {
  let held = '';
  let afterReturn = false;
  return (chunk) => {
    const raw = held + chunk;
    held = UNFINISHED.exec(raw)?.[0] ?? '';
    const visible = raw.slice(0, raw.length - held.length).replace(ESCAPE, '');
    if (visible === '') return;
    const text = visible.slice(afterReturn && visible.startsWith('\n') ? 1 : 0).replace(/\r\n?/g, '\n');
    afterReturn = visible.endsWith('\r');
    emit(text);
  };
}

/** Keeps the beginning and the end of a stream of any length. */
export class BoundedOutput {
  private head = '';
  private tail = '';
  private length = 0;

  append(text: string): void {
    const room = HEAD_LENGTH - this.head.length;
    this.head += text.slice(0, room);
    this.tail += text.slice(room);
    this.length += text.length;
    if (this.tail.length > 2 * TAIL_LENGTH) this.tail = this.tail.slice(-TAIL_LENGTH);
  }

  text(): string {
    const tail = this.tail.slice(-TAIL_LENGTH);
    const cut = this.length - this.head.length - tail.length;
    return cut === 0 ? this.head + tail : `${this.head}\n[${cut} characters cut]\n${tail}`;
  }
}

/** Ends a growing text before the first of some strings, and holds back what may yet become one. */
export class Stops {
  private held = '';

  constructor(private readonly stops: readonly string[]) {}

  /** What can be sent now. With `isLast`, nothing is held back. */
  pass(piece: string, isLast: boolean): { text: string; stopped: boolean } {
    const text = this.held + piece;
    const found = this.stops.map((stop) => text.indexOf(stop)).filter((index) => index >= 0);
    if (found.length > 0) return { text: text.slice(0, Math.min(...found)), stopped: true };

    let end = isLast ? text.length : 0;
    while (end < text.length && !this.stops.some((stop) => stop.startsWith(text.slice(end)))) end++;
    this.held = text.slice(end);
    return { text: text.slice(0, end), stopped: false };
  }
}

import { randomUUID } from 'node:crypto';
import type { LlamaModel, Token } from 'node-llama-cpp';
import { escapeRegExp } from '../base/text';

/**
 * Lets only the template write control tokens, so that a file which mentions `<|im_end|>` cannot end a turn.
 * Such a mention is split by a marker before rendering, and joined again once the real ones have been found.
 */
export class ControlTokens {
  private readonly byText = new Map<string, Token>();
  private readonly marker = randomUUID();
  private readonly whole: RegExp;
  private readonly firstCharacter: RegExp;

  constructor(private readonly model: LlamaModel) {
    for (const token of model.iterateAllTokens()) {
      const { control, unknown } = model.getTokenAttributes(token);
      const text = control || unknown ? model.detokenize([token], true) : '';
      if (text) this.byText.set(text, token);
    }
    const longestFirst = [...this.byText.keys()].sort((a, b) => b.length - a.length);
    const choice = longestFirst.map(escapeRegExp).join('|') || '(?!)';
    this.whole = new RegExp(`(${choice})`, 'u');
    this.firstCharacter = new RegExp(`(?=${choice}).`, 'gsu');
  }

  /** A copy of JSON data in which no string or key spells a control token. */
  disarm(data: unknown): unknown {
    if (typeof data === 'string') return data.replace(this.firstCharacter, `$&${this.marker}`);
    if (Array.isArray(data)) return data.map((entry) => this.disarm(entry));
    if (typeof data !== 'object' || data === null) return data;
    return Object.fromEntries(
      Object.entries(data).map(([key, value]) => [this.disarm(key), this.disarm(value)]),
    );
  }

  /** Tokenizes what a template made of disarmed data. */
  tokenize(rendered: string): Token[] {
    const pieces = rendered.split(this.whole);
    const controls = pieces.map((piece) => this.byText.get(piece));
    const strips = (token: Token | undefined, side: 'lstrip' | 'rstrip'): boolean =>
      token !== undefined && this.model.getTokenAttributes(token)[side];
    return pieces.flatMap((piece, index) => {
      const control = controls[index];
      if (control !== undefined) return [control];
      let text = piece.replaceAll(this.marker, '');
      if (strips(controls[index - 1], 'rstrip')) text = text.trimStart();
      if (strips(controls[index + 1], 'lstrip')) text = text.trimEnd();
      return this.model.tokenize(text, false);
    });
  }
}

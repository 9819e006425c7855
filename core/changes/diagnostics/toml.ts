import type { Fault } from './problem';

export async function tomlFaults(text: string): Promise<Fault[]> {
  const { parse, TomlError } = await import('smol-toml');
  try {
    parse(text, { integersAsBigInt: true });
    return [];
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const [what = ''] = error.message.replace(/^Invalid TOML document: /, '').split('\n');
    return [{ line: error.line, message: `Invalid TOML: ${what}.` }];
  }
}

import { createHash } from 'node:crypto';

/** Letters and digits that look generated. They are made here, so that no scanner takes this repository for a leak. */
export function random(length: number, seed: string) {
  let text = '';
  while (text.length < length)
    text += createHash('sha256').update(`${seed}${text}`).digest('base64').replace(/\W/g, '');
  return text.slice(0, length);
}

export const OPENAI_KEY = `sk-proj-${random(58, 'a')}T3Blbk${'FJ'}${random(58, 'b')}`;
export const GITHUB_TOKEN = `ghp_${random(36, 'github')}`;
export const KEY_LINES = [`MII${random(61, '1')}`, random(64, '2'), `${random(10, '3')}==`];
export const PRIVATE_KEY = ['-----BEGIN PRIVATE KEY-----', ...KEY_LINES, '-----END PRIVATE KEY-----'].join(
  '\n',
);
export const MASK = /\[masked:[\da-f]{4}\]/;

/** Sets environment variables for each test of a suite. */
export function useVariables(variables: Record<string, string>) {
  beforeEach(() => Object.assign(process.env, variables));
  afterEach(() => Object.keys(variables).forEach((name) => delete process.env[name]));
}

import { ReinsError } from '../errors';

/**
 * The root of the OpenAI-compatible API, from an address as people type it: with or without a scheme,
 * `/v1` or a final slash, or with `/chat/completions` still attached.
 */
export function apiRoot(address: string): string {
  const trimmed = address.trim();
  const withScheme = trimmed.includes('://') ? trimmed : `http://${trimmed}`;
  const url = URL.canParse(withScheme) ? new URL(withScheme) : undefined;
  // The address is not quoted in these errors, as it may hold a password.
  if (!url || !['http:', 'https:'].includes(url.protocol)) {
    throw new ReinsError(
      'bad_address',
      'The base URL is not an http or https address.',
      'Give one such as http://127.0.0.1:8080/v1.',
    );
  }
  if (url.username || url.password || url.search) {
    throw new ReinsError(
      'bad_address',
      'The base URL holds a login or a query, which would be saved with every session.',
      'Remove it. A key goes in REINS_API_KEY, or in the editor in "Reins: Set API Key".',
    );
  }
  const segments = url.pathname.split('/').filter(Boolean);
  const path = `/${segments.join('/')}`.replace(/\/(chat\/completions)?$/, '');
  return url.origin + (path || '/v1');
}

/** Where a server keeps the routes of its own, such as `/props`: one level above `/v1`. */
export function serverRoot(address: string): string {
  return apiRoot(address).replace(/\/v1$/, '');
}

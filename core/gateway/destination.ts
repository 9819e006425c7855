import { isLoopback, routeTo, type Variables } from './network';
import type { ModelSetup } from './setup';

/** Where code goes when it leaves this machine. */
export interface Destination {
  readonly host: string;
  /** What it passes through on the way: a proxy, or an Ollama on another machine that hands it on. */
  readonly proxy?: string;
  /** All the way, as far as Reins can see. */
  readonly encrypted: boolean;
}

/** `undefined` while code stays on this machine. A tunnel that ends on a local port cannot be seen. */
export function destinationOf(
  { server, cloud }: Pick<ModelSetup, 'server' | 'cloud'>,
  variables: Variables = process.env,
): Destination | undefined {
  if (server.kind === 'embedded') return undefined;
  const served = firstHop(server.baseUrl, variables);
  const beyond = cloud === undefined ? undefined : firstHop(cloud, {});
  if (!served || !beyond) return served ?? beyond;
  return { ...beyond, proxy: served.host, encrypted: served.encrypted && beyond.encrypted };
}

function firstHop(address: string, variables: Variables): Destination | undefined {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || isLoopback(url)) return undefined;
  const proxy = proxyHost(url, variables);
  return { host: url.hostname, ...(proxy && { proxy }), encrypted: url.protocol === 'https:' };
}

function proxyHost(url: URL, variables: Variables): string | undefined {
  try {
    const route = routeTo(url, variables);
    return route.via === 'proxy' ? route.proxy.host : undefined;
  } catch {
    // The request will explain a malformed variable; a status must not fail on it.
    return undefined;
  }
}

export function describeDestination({ host, proxy, encrypted }: Destination): string {
  return `Code leaves this machine for ${host}${proxy ? `, through ${proxy}` : ''}${encrypted ? '' : ', unencrypted'}.`;
}

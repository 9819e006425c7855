import { Agent, type Dispatcher, Pool, ProxyAgent } from 'undici';
import { trustOf } from './authorities';
import { routeTo } from './network';

/** For undici: takes each origin, a redirect's too, by the route that the variables give it. */
export async function createDispatcher(): Promise<Dispatcher> {
  const trust = await trustOf();
  return new Agent({
    factory(origin): Dispatcher {
      const route = routeTo(new URL(origin));
      if (route.via !== 'proxy') return new Pool(origin, { connect: trust });
      const { href, protocol } = route.proxy;
      const proxyTls = protocol === 'https:' ? trust : undefined;
      // Plain http goes untunnelled, as proxies commonly allow tunnels to port 443 only.
      return new ProxyAgent({ uri: href, proxyTunnel: false, requestTls: trust, proxyTls });
    },
  });
}

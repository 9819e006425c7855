/** What may stand between Reins and a team's server. Whatever name is asked for, each leads to the one mock given. */
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import {
  type AddressInfo,
  connect,
  createServer as createTcpServer,
  type Server,
  type Socket,
} from 'node:net';
import { join } from 'node:path';
import { createServer as createTlsServer } from 'node:tls';
import { tempFolder } from './temp-workspace';

async function listen(server: Server, scheme: string) {
  const sockets: Socket[] = [];
  await once(server.on('connection', (socket) => sockets.push(socket)).listen(0, '127.0.0.1'), 'listening');
  return {
    url: `${scheme}://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

function relay(client: Socket, upstreamUrl: string) {
  const upstream = connect(Number(new URL(upstreamUrl).port), '127.0.0.1');
  client
    .on('error', () => upstream.destroy())
    .on('close', () => upstream.destroy())
    .pipe(upstream);
  upstream.on('error', () => client.destroy()).pipe(client);
}

/** With a `login`, as "user:password", it refuses those who lack it. A `silent` one never opens a tunnel. */
export async function startProxy(upstreamUrl: string, { login = '', silent = false } = {}) {
  const seen: { target: string; key?: string }[] = [];
  const admits = ({ url, headers }) => {
    seen.push({ target: url, key: headers.authorization });
    return !login || headers['proxy-authorization'] === `Basic ${btoa(login)}`;
  };
  const server = createServer((incoming, response) => {
    if (!admits(incoming)) return void response.writeHead(407).end();
    const { method, headers } = incoming;
    const onward = request(new URL(new URL(incoming.url!).pathname, upstreamUrl), {
      method,
      headers,
      agent: false,
    });
    onward.on('response', (answer) => answer.pipe(response.writeHead(answer.statusCode!, answer.headers)));
    incoming.pipe(onward.on('error', () => response.destroy()));
    response.on('close', () => onward.destroy());
  }).on('connect', (incoming, client: Socket) => {
    client.on('error', () => undefined);
    if (!admits(incoming)) return void client.end('HTTP/1.1 407 Login\r\n\r\n');
    if (silent) return;
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    relay(client, upstreamUrl);
  });
  return { seen, server, ...(await listen(server, 'http')) };
}

export async function startSocksProxy(upstreamUrl: string) {
  const seen: string[] = [];
  const server = createTcpServer((client) => {
    client.once('data', () => {
      client.write(Buffer.from([5, 0]));
      client.once('data', (wish) => {
        seen.push(wish.toString('latin1', 5, 5 + wish[4]));
        client.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
        relay(client, upstreamUrl);
      });
    });
  });
  return { seen, ...(await listen(server, 'socks5h')) };
}

/** Serves https for `team.invalid` and 127.0.0.1, with a certificate that is its own authority. Needs `openssl`. */
export async function startTls(upstreamUrl: string) {
  const [key, cert] = [join(tempFolder(), 'key.pem'), join(tempFolder(), 'team.crt')];
  const options = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=team -addext subjectAltName=DNS:team.invalid,IP:127.0.0.1`;
  execFileSync('openssl', [...options.split(' '), '-keyout', key, '-out', cert], { stdio: 'pipe' });
  const server = createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) }, (client) =>
    relay(client, upstreamUrl),
  );
  return { certificateFile: cert, ...(await listen(server, 'https')) };
}

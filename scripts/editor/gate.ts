/**
 * The only way to code-server from a port. Its own login takes a typed password and no link, and serves
 * some routes to anybody, so it listens on a private socket behind this.
 */
import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import { type Duplex, pipeline } from 'node:stream';

export interface Gate {
  readonly origin: string;
  /** Lets a browser in, as the `token` of a link. It exists only in this process's memory. */
  readonly token: string;
  close(): void;
}

const REFUSAL = 'This editor is locked. Open the link that "npm start" printed.\n';

/** Listens on the loopback address, and passes on to `socketPath` only what carries the token. */
export async function openGate(socketPath: string, port: number): Promise<Gate> {
  const server = http.createServer({ requestTimeout: 0 }).listen(port, '127.0.0.1');
  await once(server, 'listening');
  const { port: bound } = server.address() as net.AddressInfo;
  const token = randomBytes(24).toString('hex');
  // A browser shares its cookies between ports, so each editor needs a name of its own.
  const cookie = `reins-${bound}=${token}`;
  const hasCookie = ({ headers }: http.IncomingMessage): boolean =>
    (headers.cookie ?? '').split(';').some((each) => isSame(each.trim(), cookie));

  server.on('request', (request, response) => {
    const query = new URLSearchParams(/^\/\?(.*)/.exec(request.url ?? '')?.[1]);
    if (isSame(query.get('token') ?? '', token)) {
      query.delete('token');
      const headers = {
        'set-cookie': `${cookie}; HttpOnly; SameSite=Lax`,
        location: `./?${query.toString()}`,
      };
      response.writeHead(302, headers).end();
    } else if (hasCookie(request)) {
      forward(request, response, socketPath);
    } else {
      response.writeHead(401, { 'content-type': 'text/plain' }).end(REFUSAL);
    }
  });
  server.on('upgrade', (request, socket, head) => {
    socket.on('error', () => socket.destroy());
    if (hasCookie(request)) tunnel(request, socket, head, socketPath);
    else socket.end('HTTP/1.1 401 Unauthorized\r\nConnection: close\r\n\r\n', () => socket.destroy());
  });
  return {
    origin: `http://127.0.0.1:${bound}`,
    token,
    close: () => server.close().closeAllConnections(),
  };
}

/** In constant time. */
function isSame(given: string, secret: string): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return timingSafeEqual(digest(given), digest(secret));
}

function forward(request: http.IncomingMessage, response: http.ServerResponse, socketPath: string): void {
  const { method, url: path, headers } = request;
  // No pool: a kept connection that code-server closes just then would fail a request.
  const onward = http.request({ socketPath, method, path, headers, agent: false }, (reply) => {
    response.writeHead(reply.statusCode ?? 502, reply.headers);
    pipeline(reply, response, () => undefined);
  });
  onward.on('error', () => response.destroy());
  response.on('close', () => onward.destroy());
  request.pipe(onward);
}

/** For a WebSocket: repeats the handshake, then passes bytes both ways. */
function tunnel(request: http.IncomingMessage, socket: Duplex, head: Buffer, socketPath: string): void {
  const headers = Object.entries(request.headers).map(([name, value]) => `${name}: ${String(value)}\r\n`);
  const onward = net.connect(socketPath);
  onward.write(`GET ${request.url ?? '/'} HTTP/1.1\r\n${headers.join('')}\r\n`);
  onward.write(head);
  pipeline(socket, onward, socket, () => undefined);
}

import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';

/**
 * A server on loopback. `answer` gets `{method, url, headers, body}` and gives `{status, headers, body}`, where a body
 * that is no string is sent as JSON. `tls` is `{key, cert}`. `requests` grows with what was asked.
 */
export async function serve(answer, { tls = undefined } = {}) {
  const requests = [];
  const listener = async (request, response) => {
    const asked = { method: request.method, url: request.url, headers: request.headers, body: await text(request) };
    requests.push(asked);
    const { status = 200, headers = {}, body = '' } = await answer(asked);
    response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));
  };
  const server = tls ? https.createServer(tls, listener) : http.createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}`,
    requests,
    [Symbol.dispose]() {
      server.close().closeAllConnections();
    },
  };
}

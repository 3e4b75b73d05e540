import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import { buffer } from 'node:stream/consumers';

/** A request with exactly these headers, `Host` too, whose body is left as it was sent. */
export async function rawRequest(
  url: string,
  headers: Record<string, string> = {},
  method = 'GET',
) {
  const sent = request(url, { headers, method, agent: false }).end();
  const [response] = (await once(sent, 'response')) as [IncomingMessage];
  const body = await buffer(response);
  return {
    status: response.statusCode,
    headers: response.headers,
    body,
    json: () => JSON.parse(body.toString()),
  };
}

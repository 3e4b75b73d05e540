import { connect } from 'node:net';
import type pg from 'pg';

/** "Canceling Requests in Progress", in the chapter on PostgreSQL's protocol. */
const CANCEL_REQUEST_CODE = 80_877_102;
const TIMEOUT_MS = 2000;

/** Asks the server to stop what a connection is running. It needs no free connection slot. */
export function cancelQuery(client: pg.Client): void {
  const { host, port, processID, secretKey } = client as pg.Client &
    Record<'processID' | 'secretKey', number>;
  const request = Buffer.alloc(16);
  [request.length, CANCEL_REQUEST_CODE, processID, secretKey].forEach((word, i) => {
    request.writeInt32BE(word, i * 4);
  });
  const socket = host.startsWith('/') ? connect(`${host}/.s.PGSQL.${port}`) : connect(port, host);
  socket.setTimeout(TIMEOUT_MS, () => socket.destroy());
  // If the request is lost, the statement's own timeout ends it.
  socket.on('error', () => undefined).resume();
  socket.write(request);
}

import { connect, type Socket } from 'node:net';

export const HEAD_END = '\r\n\r\n';

/** What is read is dealt with at once, so all connections can read into the same memory. */
const buffer = Buffer.allocUnsafe(256 * 1024);

export interface Listener {
  onAnswer(status: number, bodyBytes: number): void;
  onClose(error?: Error): void;
}

/**
 * Asks a server on 127.0.0.1 one thing at a time, and throws the bodies away. Node's HTTP clients
 * cost more than many of the answers measured here, and share the machine with the server.
 */
export class Connection {
  private readonly socket: Socket;
  private head = '';
  private status = 0;
  private size = 0;
  /** Negative while the head is incomplete. */
  private bodyLeft = -1;

  constructor(
    url: URL,
    private readonly listener: Listener,
  ) {
    const { hostname, port } = url;
    if (hostname !== '127.0.0.1') throw new Error(`Load goes only to 127.0.0.1, not ${hostname}`);
    const onread = { buffer, callback: (length: number): boolean => this.receive(length) };
    let failure: Error | undefined;
    this.socket = connect({ host: hostname, port: Number(port), noDelay: true, onread })
      .on('error', (error) => (failure = error))
      .on('close', () => listener.onClose(failure));
  }

  send(request: Buffer | string): void {
    this.socket.write(request);
  }

  close(error?: Error): void {
    this.socket.destroy(error);
  }

  private receive(length: number): boolean {
    if (this.bodyLeft < 0) this.readHead(length);
    else this.bodyLeft -= length;
    if (this.bodyLeft === 0) {
      this.head = '';
      this.bodyLeft = -1;
      this.listener.onAnswer(this.status, this.size);
    }
    return true;
  }

  private readHead(length: number): void {
    const received = this.head.length + length;
    let end = -1;
    // In pieces, so that the body is not turned into text.
    for (let at = 0; at < length && end < 0; at += 1024) {
      this.head += buffer.toString('latin1', at, Math.min(at + 1024, length));
      end = this.head.indexOf(HEAD_END);
    }
    if (end < 0) return;
    const { head } = this;
    const status = (this.status = Number(head.slice(9, 12)));
    const size =
      status === 204 || status === 304 ? '0' : /\ncontent-length: *(\d+)/i.exec(head)?.[1];
    if (!size) return this.close(new Error(`No Content-Length in\n${head.slice(0, end)}`));
    this.size = Number(size);
    this.bodyLeft = end + HEAD_END.length + this.size - received;
  }
}

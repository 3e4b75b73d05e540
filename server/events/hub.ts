import { randomBytes } from 'node:crypto';
import { coarsen, type TimedBox } from '../../workers/common/live/boxes.js';
import { type Bounds, boundsToBox, boxToBounds } from '../../workers/common/mercator.js';
import type { Catalog } from '../sources/catalog.js';
import type { Source } from '../sources/source.js';
import type { ChangeEvent } from './event.js';

/** An event with its place in the stream, written out once for all clients. */
export interface Message {
  event: ChangeEvent;
  text: string;
}

export type Subscriber = (messages: readonly Message[]) => void;

/** What has happened to a source since the last batch. Without boxes, it changed everywhere. */
interface Pending {
  source: Source;
  boxes?: Bounds[];
  removed?: true;
}

const BATCH_MS = 100;
const MAX_BOXES = 32;
/** Boxes are joined before their batch is due if this many wait. */
const MAX_PENDING_BOXES = 1024;
const REMEMBERED_MESSAGES = 1000;

/** Turns the catalog's changes into numbered messages: one for each source in a batch. */
export class EventHub {
  readonly subscribers = new Set<Subscriber>();
  /** An id from another replica, or from before a restart, must not pass for one of ours. */
  private readonly run = randomBytes(6).toString('hex');
  private sequence = 0;
  private readonly history: Message[] = [];
  private readonly pending = new Map<string, Pending>();
  private lastBatch = -Infinity;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly catalog: Catalog) {
    catalog.on('change', (source, { boxes }) => this.note({ source, boxes: boxes?.slice() }));
    catalog.on('remove', (source) => this.note({ source, removed: true }));
  }

  get lastId(): string {
    return `${this.run}-${this.sequence}`;
  }

  /** What a client missed after an id. If that is not known, everything may have changed. */
  since(id: string): Message[] {
    const [run, sequence] = id.split('-');
    const missed = this.sequence - Number(sequence);
    if (run === this.run && missed >= 0 && missed <= this.history.length) {
      return this.history.slice(this.history.length - missed);
    }
    // These carry no id, so that a client which is cut off among them is sent them all again.
    return this.catalog.all().map((source) => {
      const event = this.eventOf({ source });
      return { event, text: `data: ${JSON.stringify(event)}\n\n` };
    });
  }

  private note(change: Pending): void {
    const earlier = this.pending.get(change.source.name);
    if (!earlier || !change.boxes) this.pending.set(change.source.name, change);
    else if (earlier.boxes && earlier.boxes.push(...change.boxes) > MAX_PENDING_BOXES) {
      earlier.boxes = outline(earlier.boxes);
    }
    // A change after a quiet spell goes out at once.
    const wait = Math.max(this.lastBatch + BATCH_MS - performance.now(), 0);
    this.timer ??= setTimeout(() => this.sendBatch(), wait).unref();
  }

  private sendBatch(): void {
    this.timer = undefined;
    this.lastBatch = performance.now();
    const messages = [...this.pending.values()].map((change) => {
      const event = this.eventOf(change);
      this.sequence++;
      return { event, text: `id: ${this.lastId}\ndata: ${JSON.stringify(event)}\n\n` };
    });
    this.pending.clear();
    for (const message of messages) this.history.push(message);
    this.history.splice(0, this.history.length - REMEMBERED_MESSAGES);
    for (const subscriber of this.subscribers) subscriber(messages);
  }

  private eventOf({ source, boxes, removed }: Pending): ChangeEvent {
    const version = this.catalog.versionOf(source);
    return {
      source: source.name,
      version,
      boxes: boxes && outline(boxes).map(roundOutwards),
      removed,
    };
  }
}

function outline(boxes: Bounds[]): Bounds[] {
  if (boxes.length <= MAX_BOXES) return boxes;
  const timed = boxes.map((bounds): TimedBox => ({ ...boundsToBox(bounds), at: 0 }));
  return coarsen(timed, MAX_BOXES).map(boxToBounds);
}

/** To about 10 cm, and by more than a snapshot rounds a coordinate. */
function roundOutwards([west, south, east, north]: Bounds): Bounds {
  const down = (degrees: number): number => Math.floor(degrees * 1e6 - 0.1) / 1e6;
  const up = (degrees: number): number => Math.ceil(degrees * 1e6 + 0.1) / 1e6;
  return [Math.max(down(west), -180), down(south), Math.min(up(east), 180), up(north)];
}

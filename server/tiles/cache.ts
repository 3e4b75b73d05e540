import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Filter } from '../../workers/common/filter/tree.js';
import type { Tile } from '../../workers/common/tile.js';
import { Job } from '../pools/job.js';
import type { Moment, Source, TileRequest } from '../sources/source.js';

interface Entry {
  tile: Tile;
  /** When its cut began: a change while it ran may or may not be in it. */
  askedAt: Moment;
}

interface SharedCut {
  tile: Promise<Tile>;
  askedAt: Moment;
  job: Job;
  waiters: number;
}

/** What an entry takes besides its key and body: objects, a buffer's header and the list's slots. */
const ENTRY_OVERHEAD = 600;

/** Keeps tiles up to a number of bytes, and lets simultaneous requests share one cut. */
export class TileCache {
  /** Each request for a tile counts once: it was cached, joined a cut, or began one. */
  readonly counts = { hits: 0, joins: 0, misses: 0 };
  private readonly entries: LRUCache<string, Entry> | undefined;
  private readonly cuts = new Map<string, SharedCut>();
  /** Keys hold a number, not the name, which a later source may take over. */
  private readonly sourceNumbers = new WeakMap<Source, number>();
  private sourceCount = 0;

  constructor(maxBytes: number) {
    if (maxBytes === 0) return;
    this.entries = new LRUCache({
      maxSize: maxBytes,
      sizeCalculation: ({ tile }, key) => tile.body.buffer.byteLength + key.length + ENTRY_OVERHEAD,
    });
  }

  get bytes(): number {
    return this.entries?.calculatedSize ?? 0;
  }

  get size(): number {
    return this.entries?.size ?? 0;
  }

  /** The tile from the cache, or else from the source. */
  async get(source: Source, request: TileRequest, waiter: Job): Promise<Tile> {
    return this.cached(source, request) ?? this.cut(source, request, waiter);
  }

  cached(source: Source, request: TileRequest): Tile | undefined {
    if (!this.entries) return undefined;
    const key = this.keyOf(source, request);
    const entry = this.entries.get(key);
    if (!entry) return undefined;
    if (source.changedSince(entry.askedAt, request)) {
      this.entries.delete(key);
      return undefined;
    }
    this.counts.hits++;
    return entry.tile;
  }

  /** Asks the source, unless it is already at work on this tile and has not changed since. */
  async cut(source: Source, request: TileRequest, waiter: Job): Promise<Tile> {
    const key = this.keyOf(source, request);
    let cut = this.cuts.get(key);
    if (cut && !cut.job.abandoned && !source.changedSince(cut.askedAt, request)) {
      this.counts.joins++;
    } else {
      this.counts.misses++;
      const job = new Job(waiter.lane);
      cut = { askedAt: performance.now(), tile: source.tile(request, job), job, waiters: 0 };
      this.cuts.set(key, cut);
    }
    const shared = cut;
    shared.waiters++;
    waiter.onAbandon(() => {
      if (--shared.waiters === 0) shared.job.abandon();
    });

    try {
      const tile = await shared.tile;
      waiter.waitedMs += shared.job.waitedMs;
      // Only the first waiter stores it, and only if no newer cut has taken its place.
      if (this.cuts.get(key) === shared) this.entries?.set(key, { tile, askedAt: shared.askedAt });
      return tile;
    } finally {
      if (this.cuts.get(key) === shared) this.cuts.delete(key);
    }
  }

  private keyOf(source: Source, request: TileRequest): string {
    let number = this.sourceNumbers.get(source);
    if (number === undefined) this.sourceNumbers.set(source, (number = this.sourceCount++));
    const { z, x, y, encodings, filter, fields, parameters } = request;
    const key = `${number}/${z}/${x}/${y}/${encodings.join()}`;
    return filter || fields || parameters
      ? key + JSON.stringify([filter && digestOf(filter), fields, parameters])
      : key;
  }
}

const digests = new WeakMap<Filter, string>();

/** Requests with the same text share a tree, so a long filter makes no key long or slow. */
function digestOf(filter: Filter): string {
  let digest = digests.get(filter);
  if (!digest) digests.set(filter, (digest = hash('sha256', JSON.stringify(filter), 'base64url')));
  return digest;
}

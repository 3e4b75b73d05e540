import { UserError } from '../../../workers/common/errors.js';
import type { TileAddress } from '../../../workers/common/mercator.js';
import type { Tile } from '../../../workers/common/tile.js';
import type { SourceSettings } from '../../config/source-schema.js';
import type { Context } from '../../context.js';
import type { Job } from '../../pools/job.js';
import type { Moment, Source, SourceDescription, SourceStatus, TileRequest } from '../source.js';
import { describeCombination, type Member } from './describe.js';

/** Joins the tiles of other sources. It knows them by name, so they may come, go and be replaced. */
export class CombinedSource implements Source {
  private sources: (Source | undefined)[] = [];
  private statuses: (SourceStatus | undefined)[] = [];
  private members: Member[] = [];
  private merged: SourceStatus = { state: 'loading' };
  private regroupedAt: Moment = -Infinity;

  constructor(
    readonly name: string,
    readonly memberNames: readonly string[],
    private readonly settings: SourceSettings,
    private readonly context: Context,
  ) {}

  get status(): SourceStatus {
    this.catchUp();
    return this.merged;
  }

  async settled(): Promise<void> {
    this.catchUp();
    await Promise.all(this.sources.flatMap((source) => source?.settled() ?? []));
  }

  async tile(request: TileRequest, job: Job): Promise<Tile> {
    const { tiles, pools } = this.context;
    const { status, members } = this;
    if (status.state !== 'ready')
      throw new UserError(`the source "${this.name}" has changed`, 'unavailable');
    const parts = await Promise.all(
      members
        .filter(({ description }) => hasZoom(description, request.z))
        .map((member) => ({ source: member.source, own: requestFor(member, request) }))
        .map(({ source, own }) => tiles.get(source, own, job)),
    );
    const filled = parts.filter(({ body }) => body.length > 0);
    if (filled.length <= 1 && parts.length > 0) return filled[0] ?? parts[0];
    return pools.cut.run('joinTiles', { tiles: filled, encoding: request.encodings[0] }, job);
  }

  changedSince(moment: Moment, address: TileAddress): boolean {
    this.catchUp();
    if (moment <= this.regroupedAt) return true;
    return this.sources.some((source) => source?.changedSince(moment, address) ?? true);
  }

  close(): Promise<void> {
    return Promise.resolve();
  }

  /** Every cache hit comes here, and mostly finds that nothing is new. */
  private catchUp(): void {
    const { catalog } = this.context;
    const isCurrent = this.memberNames.every((name, i) => {
      const source = catalog.get(name);
      return source === this.sources[i] && source?.status === this.statuses[i];
    });
    if (isCurrent && this.sources.length > 0) return;
    const sources = this.memberNames.map((name) => catalog.get(name));
    if (sources.some((source, i) => source !== this.sources[i]))
      this.regroupedAt = performance.now();
    this.sources = sources;
    this.statuses = sources.map((source) => source?.status);
    this.merged = this.merge();
  }

  /** A tile without one of its members would pass for a right one, so one failure fails the whole. */
  private merge(): SourceStatus {
    const members: Member[] = (this.members = []);
    let error: string | undefined;
    for (const [i, status] of this.statuses.entries()) {
      const name = this.memberNames[i];
      if (!status) return { state: 'failed', error: `there is no source "${name}"` };
      if (status.state === 'loading') return status;
      if (status.state === 'failed') return { ...status, error: `"${name}": ${status.error}` };
      if (status.error) error ??= `"${name}": ${status.error}`;
      members.push({ source: this.sources[i]!, description: status.description });
    }
    try {
      return { state: 'ready', description: describeCombination(members, this.settings), error };
    } catch (fault) {
      if (!(fault instanceof UserError)) throw fault;
      return { state: 'failed', error: fault.message, fault: fault.fault };
    }
  }
}

function hasZoom(
  { minzoom, maxzoom, highestZoom = maxzoom }: SourceDescription,
  z: number,
): boolean {
  return z >= minzoom && z <= highestZoom;
}

/** The request that a client would make of the member alone, so that both share a cached tile. */
function requestFor({ source, description }: Member, request: TileRequest): TileRequest {
  const { parameters, fields, ...rest } = request;
  if (description.takesParameters) return { ...rest, parameters };
  if (parameters && ('filter' in parameters || 'fields' in parameters)) {
    throw new UserError(
      `"filter" and "fields" cannot apply to "${source.name}" beside a function's tiles`,
    );
  }
  const has = (name: string): boolean =>
    description.layers.some((layer) => layer.fields.some((field) => field.name === name));
  return {
    ...rest,
    fields: description.selection === 'known-fields' ? fields?.filter(has) : fields,
  };
}

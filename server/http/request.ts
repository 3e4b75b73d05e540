/** Reading requests. Nothing here depends on the settings of an app that we are mounted in. */
import type { Request, Response } from 'express';
import { UserError } from '../../workers/common/errors.js';
import type { Encoding } from '../../workers/common/tile.js';
import type { Context } from '../context.js';
import { Job } from '../pools/job.js';
import type { Source, SourceDescription } from '../sources/source.js';

export function queryOf({ url }: Request): URLSearchParams {
  const mark = url.indexOf('?');
  return new URLSearchParams(mark < 0 ? undefined : url.slice(mark));
}

const ENCODINGS: readonly Encoding[] = ['br', 'gzip', 'identity'];
const MAX_REMEMBERED_HEADERS = 100;
const encodingsByHeader = new Map<string | undefined, readonly Encoding[]>();

/** What the client accepts, best first. Clients send few distinct headers, so each is parsed once. */
export function acceptedEncodings(req: Request): readonly Encoding[] {
  const header = req.headers['accept-encoding'];
  let encodings = encodingsByHeader.get(header);
  if (!encodings) {
    encodings = ENCODINGS.filter((encoding) => req.acceptsEncodings(encoding));
    if (encodings.length === 0) encodings = ['identity'];
    if (encodingsByHeader.size === MAX_REMEMBERED_HEADERS) encodingsByHeader.clear();
    encodingsByHeader.set(header, encodings);
  }
  return encodings;
}

/** A job that is abandoned if the client leaves before it has its answer. */
export function jobFor(res: Response, lane: string): Job {
  const job = new Job(lane);
  if (res.closed || res.req.socket.destroyed) job.abandon();
  else res.on('close', () => res.writableEnded || job.abandon());
  return job;
}

export interface ReadySource {
  source: Source;
  description: SourceDescription;
}

/** The source that a URL names, `a,b` included, once it has loaded. */
export async function readySource({ catalog }: Context, name: string): Promise<ReadySource> {
  if (!catalog.resolve(name)) await catalog.discovery;
  const source = catalog.resolve(name);
  if (!source) {
    const missing = name.split(',').find((member) => !catalog.get(member)) ?? name;
    // Maps and CDNs would keep a 404 long after the database is back.
    if (catalog.mayYetHave(missing)) {
      throw new UserError(
        `"${missing}" may be in a database that has yet to answer`,
        'unavailable',
      );
    }
    throw new UserError(`there is no source "${missing}"; /catalog lists them`, 'not-found');
  }
  await source.settled();
  const { status } = source;
  if (status.state === 'ready') return { source, description: status.description };
  const cause = status.state === 'failed' ? status.error : 'it is loading';
  const fault = (status.state === 'failed' && status.fault) || 'unavailable';
  throw new UserError(`the source "${name}" cannot be served: ${cause}`, fault);
}

import type { Request } from 'express';
import { UserError } from '../../workers/common/errors.js';
import { MAX_ZOOM, type TileAddress } from '../../workers/common/mercator.js';
import { MVT_TYPE } from '../../workers/common/tile.js';
import type { SourceDescription, TileRequest } from '../sources/source.js';
import { acceptedEncodings } from './request.js';
import { selectionOf } from './selection.js';

const NUMBER = /^\d+$/;
const ROW = /^(\d+)(?:\.(pbf|mvt|png|jpe?g|webp|avif))?$/;

export interface TilePath extends TileAddress {
  ending: string | undefined;
}

export function parseTilePath(zoom: string, column: string, last: string): TilePath {
  const row = ROW.exec(last);
  if (!row || !NUMBER.test(zoom) || !NUMBER.test(column)) {
    throw new UserError(`expected z/x/y as whole numbers, not ${zoom}/${column}/${last}`);
  }
  const z = Number(zoom);
  const x = Number(column);
  const y = Number(row[1]);
  if (z > MAX_ZOOM) throw new UserError(`there is no zoom ${zoom}; the highest is ${MAX_ZOOM}`);
  if (x >= 1 << z || y >= 1 << z) {
    throw new UserError(`at zoom ${z}, x and y run from 0 to ${2 ** z - 1}; got ${column}/${last}`);
  }
  return { z, x, y, ending: row[2] };
}

function typeOfEnding(ending: string): string {
  if (ending === 'pbf' || ending === 'mvt') return MVT_TYPE;
  return `image/${ending === 'jpg' ? 'jpeg' : ending}`;
}

/** What to ask a source for. `query` is absent if the URL has none. */
export function tileRequestOf(
  req: Request,
  { z, x, y, ending }: TilePath,
  query: URLSearchParams | undefined,
  description: SourceDescription,
): TileRequest {
  const { minzoom, contentType } = description;
  const maxzoom = description.highestZoom ?? description.maxzoom;
  if (z < minzoom || z > maxzoom) {
    throw new UserError(`the source has zooms ${minzoom} to ${maxzoom}, not ${z}`, 'not-found');
  }
  if (ending !== undefined && typeOfEnding(ending) !== contentType) {
    throw new UserError(`the source's tiles are ${contentType}, not .${ending}`, 'not-found');
  }
  const request: TileRequest = { z, x, y, encodings: acceptedEncodings(req) };
  if (query) Object.assign(request, selectionOf(query, description));
  if (description.takesParameters) {
    request.parameters = Object.fromEntries(passedOn(query, description));
  }
  return request;
}

/** The query parameters that tiles depend on, which TileJSON passes on to its tile URL. */
export function passedOn(
  query: URLSearchParams | undefined,
  { takesParameters }: SourceDescription,
): [name: string, value: string][] {
  return [...(query ?? [])].filter(([name]) =>
    takesParameters ? name !== 'token' : name === 'filter' || name === 'fields',
  );
}

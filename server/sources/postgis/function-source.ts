import { messageOf, UserError } from '../../../workers/common/errors.js';
import { sqlStateOf } from '../../../workers/common/postgres/errors.js';
import { MVT_TYPE, type Tile } from '../../../workers/common/tile.js';
import type { Job } from '../../pools/job.js';
import { named, type Sql, sql, trusted } from '../../postgres/sql.js';
import type { TileRequest } from '../source.js';
import type { FoundFunction } from './discover.js';
import { QueriedSource } from './queried-source.js';
import { describeFunction } from './tilejson.js';

const RAISED = 'P0001';
const DATA_EXCEPTION = '22';

/** Passes on what an SQL function returns. */
export class FunctionSource extends QueriedSource {
  private found!: FoundFunction;
  private isVector = true;

  define(found: FoundFunction): void {
    const description = describeFunction(this.name, this.settings, found);
    this.found = found;
    this.isVector = description.contentType === MVT_TYPE;
    this.setReady({ ...description, takesParameters: found.queryType !== null });
    this.changeEverywhere();
  }

  tile(request: TileRequest, job: Job): Promise<Tile> {
    return this.packed(this.isVector ? request.encodings[0] : 'identity', job, async () => {
      const rows = await this.postgis
        .rows<{ bytes: Buffer | null }>(callOf(this.found, request), job)
        .catch((error: unknown) => Promise.reject(this.blame(error, request)));
      const bytes = rows[0]?.bytes ?? new Uint8Array();
      if (bytes.length > 0 || this.isVector) return { bytes, thinned: false };
      throw new UserError('there is no such tile', 'not-found');
    });
  }

  /** Only what the function's author wrote is shown: the server's own words may quote a row. */
  private blame(error: unknown, { parameters = {} }: TileRequest): Error {
    const state = sqlStateOf(error);
    if (Object.keys(parameters).length === 0) return error as Error;
    if (state === RAISED) return new UserError(messageOf(error));
    if (!state?.startsWith(DATA_EXCEPTION)) return error as Error;
    return new UserError(`the function cannot take these query parameters (SQLSTATE ${state})`);
  }
}

function callOf({ schema, name, queryType }: FoundFunction, request: TileRequest): Sql {
  const { z, x, y, parameters = {} } = request;
  const query = queryType ? sql`, ${toJson(parameters)}::${trusted(queryType)}` : sql``;
  return sql`
    SELECT bytes FROM ${named(schema, name)}(${z}::int, ${x}::int, ${y}::int${query}) AS tile(bytes)
    LIMIT 1`;
}

/** As in Martin, a value that is JSON arrives as that JSON, digit for digit, and any other as text. */
function toJson(parameters: Record<string, string>): string {
  const members = Object.entries(parameters).map(
    ([name, value]) => `${JSON.stringify(name)}:${isJson(value) ? value : JSON.stringify(value)}`,
  );
  return `{${members.join()}}`;
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

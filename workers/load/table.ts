import pg from 'pg';
import { messageOf, UserError } from '../common/errors.js';
import type { Snapshot, SnapshotSummary } from '../common/layer.js';
import { connect, disconnect, LOCAL_SETTINGS, resolveTarget } from '../common/postgres/connect.js';
import { explain } from '../common/postgres/errors.js';
import { hashOf } from '../pack.js';
import { parseWkb } from '../read/geometry/wkb.js';
import { SnapshotBuilder } from '../snapshot/builder.js';

/** Sorting a large table takes a while before the first row; a server silent for longer is gone. */
const SILENCE_MS = 600_000;
/** No column can have this name. */
const PRIORITY = '\0priority';

const BEGIN = `BEGIN READ ONLY;
  SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = '10s'; ${LOCAL_SETTINGS}`;

export interface TableRequest {
  url: string;
  /** Statements to run first, in the same transaction. */
  prelude: string;
  /** Gives a `Row` for each feature. */
  statement: { text: string; values: unknown[] };
  hasPriority: boolean;
}

type Row = [
  idJson: string | null,
  tileId: string | null,
  propertiesJson: string,
  wkb: Buffer,
  priority: number | null,
];

/** Reads a PostGIS table into a snapshot, on a connection of its own. No row outlives its turn. */
export async function loadTable(
  request: TableRequest,
): Promise<{ snapshot: Snapshot; summary: SnapshotSummary; hash: string }> {
  const builder = new SnapshotBuilder(request.hasPriority ? { priority: PRIORITY } : {});
  try {
    await readRows(request, ([id, tileId, text, wkb, priority]) => {
      const properties = JSON.parse(text) as Record<string, unknown>;
      // It may be a hidden column, so it is not among the properties that the builder lists.
      if (priority !== null) Object.defineProperty(properties, PRIORITY, { value: priority });
      const feature = {
        id: JSON.parse(id ?? 'null') as unknown,
        properties,
        geometry: parseWkb(wkb),
      };
      builder.add(feature, tileId === null ? undefined : Number(tileId));
    });
  } catch (error) {
    throw explain(error);
  }
  const { snapshot, summary } = builder.finish();
  return {
    snapshot,
    summary,
    hash: hashOf(new Uint8Array(snapshot.buffer, 0, snapshot.byteLength)),
  };
}

async function readRows(
  { url, prelude, statement }: TableRequest,
  take: (row: Row) => void,
): Promise<void> {
  const client = await connect(await resolveTarget(url));
  const silence = setTimeout(() => disconnect(client), SILENCE_MS);
  try {
    await client.query(BEGIN + prelude);
    await new Promise((resolve, reject) => {
      const config = { ...statement, rowMode: 'array', queryMode: 'extended' };
      const query = client.query(new pg.Query<Row>(config));
      let count = 0;
      query.on('row', (row) => {
        if (++count % 1024 === 1) silence.refresh();
        try {
          take(row);
        } catch (error) {
          const fault = error instanceof UserError ? error.fault : undefined;
          const place = row[0] === null ? `row ${count}` : `id ${row[0]}`;
          reject(new UserError(`${place}: ${messageOf(error)}`, fault));
        }
      });
      query.on('end', resolve);
      query.on('error', reject);
    });
  } finally {
    clearTimeout(silence);
    disconnect(client);
  }
}

import { holds } from '../../common/live/write.js';
import type {
  Applied,
  Condition,
  Lines,
  Outcome,
  Write,
  WriteGroup,
} from '../../common/live/write.js';
import { encodeLines, readWritten, shared, storedLine } from '../lines.js';
import type { Connection } from './connection.js';
import { Inserter } from './inserter.js';

export interface Committed {
  outcomes: Outcome[];
  /** The layer's versions before and after. */
  from: number;
  to: number;
  exists: boolean;
  /** What changed, as stored lines. Absent if the layer was created, replaced or removed. */
  changed?: Lines;
}

type LayerRow = [id: number, version: number, removed: number, serial: number, by: string | null];
type FeatureRow = [rowid: number, serial: number, version: number, rank: number | null];

const FIND_LAYER = 'SELECT id, version, removed, last_serial, order_by FROM layers WHERE name = ?';
const SAVE_LAYER = 'INSERT OR REPLACE INTO layers VALUES (?, ?, ?, ?, ?, ?)';
const FIND = 'SELECT rowid, serial, version, rank FROM features WHERE layer = ? AND key = ?';
const UPDATE =
  'UPDATE features SET version = ?, rank = ?, written_at = ?, geojson = ? WHERE rowid = ?';
const DELETE = 'DELETE FROM features WHERE rowid = ?';

export function commit(connection: Connection, group: WriteGroup): Committed {
  return connection.transaction('IMMEDIATE', () => {
    const layer = new LayerWriter(connection, group.layer, group.orderBy ?? null);
    const from = layer.version;
    const outcomes = group.writes.map((write) => layer.apply(write));
    if (layer.version !== from) layer.save();
    const changed = layer.changed && shared(encodeLines(layer.changed));
    return { outcomes, from, to: layer.version, exists: layer.exists, changed };
  });
}

/** One layer, for the length of a transaction. */
class LayerWriter {
  version: number;
  exists: boolean;
  changed: string[] | undefined = [];
  private readonly id: number;
  private readonly now = Date.now();
  private lastSerial: number;

  constructor(
    private readonly connection: Connection,
    private readonly name: string,
    private readonly orderBy: string | null,
  ) {
    const [id, version, removed, lastSerial, storedOrderBy] =
      connection.row<LayerRow>(FIND_LAYER, [name]) ?? this.newRow();
    this.id = id;
    this.version = version;
    this.exists = !removed;
    this.lastSerial = lastSerial;
    if (storedOrderBy !== orderBy) {
      connection.run('UPDATE features SET rank = NULL WHERE layer = ? AND rank NOT NULL', [id]);
      this.save();
    }
  }

  apply(write: Write): Outcome {
    if (write.kind !== 'expire' && write.condition && !this.meets(write.condition)) {
      return { refused: 'condition' };
    }
    const mayCreate = write.kind === 'replace' || (write.kind === 'change' && write.create);
    if (!this.exists && !mayCreate) return { refused: 'no-layer' };

    const createdLayer = !this.exists;
    const version = this.version + 1;
    const applied = { version, createdLayer, created: 0, updated: 0, deleted: 0, skipped: 0 };
    const startsAfresh = createdLayer || write.kind === 'replace' || write.kind === 'remove';
    if (startsAfresh) this.empty();
    if (write.kind === 'expire') this.expire(write.afterMs, applied);
    else if (write.kind !== 'remove') this.change(write.lines, startsAfresh, applied);

    this.exists = write.kind !== 'remove';
    if (startsAfresh || applied.created + applied.updated + applied.deleted > 0) this.version++;
    return { ...applied, version: this.version };
  }

  save(): void {
    const { id, name, version, exists, lastSerial, orderBy } = this;
    this.connection.run(SAVE_LAYER, [id, name, version, exists ? 0 : 1, lastSerial, orderBy]);
  }

  private newRow(): LayerRow {
    const [id] = this.connection.row<[number]>('SELECT coalesce(max(id), 0) + 1 FROM layers')!;
    return [id, 0, 1, 0, this.orderBy];
  }

  private find(key: string): FeatureRow | undefined {
    return this.connection.row<FeatureRow>(FIND, [this.id, key]);
  }

  private meets(condition: Condition): boolean {
    if (!this.exists) return holds(condition, undefined);
    if (condition.key === undefined) return holds(condition, this.version);
    const [, , version] = this.find(condition.key) ?? [];
    return holds(condition, version);
  }

  private empty(): void {
    this.connection.execute(`DROP INDEX IF EXISTS expiry_${this.id}`);
    this.connection.run('DELETE FROM features WHERE layer = ?', [this.id]);
    this.lastSerial = 0;
    this.changed = undefined;
  }

  private change(lines: Lines, isEmpty: boolean, applied: Applied): void {
    const { connection, id, now } = this;
    const { version } = applied;
    const inserter = new Inserter(connection, id, version, now);
    for (const { key, rank, feature } of readWritten(lines)) {
      const stored = isEmpty ? undefined : this.find(key);
      if (!stored && !feature) continue;
      const [rowid, serial, , storedRank] = stored ?? [null, ++this.lastSerial, 0, null];
      if (rank !== null && storedRank !== null && rank < storedRank) {
        applied.skipped++;
        continue;
      }
      if (!stored) {
        inserter.add(key, serial, rank, feature);
        applied.created++;
      } else if (feature) {
        connection.run(UPDATE, [version, rank, now, feature, rowid]);
        applied.updated++;
      } else {
        connection.run(DELETE, [rowid]);
        applied.deleted++;
      }
      this.changed?.push(storedLine({ key, serial, version, feature }));
    }
    inserter.flush();
  }

  private expire(afterMs: number, applied: Applied): void {
    const { connection, id } = this;
    // The index is the layer's own, so that layers which never expire do not pay for it.
    connection.execute(
      `CREATE INDEX IF NOT EXISTS expiry_${id} ON features (written_at) WHERE layer = ${id}`,
    );
    const overdue = `FROM features INDEXED BY expiry_${id} WHERE layer = ${id} AND written_at < ?`;
    const before = [this.now - afterMs];
    for (const [key] of connection.rows<[string]>(`SELECT key ${overdue}`, before)) {
      this.changed?.push(storedLine({ key, serial: 0, version: applied.version, feature: '' }));
      applied.deleted++;
    }
    if (applied.deleted > 0) connection.run(`DELETE ${overdue}`, before);
  }
}

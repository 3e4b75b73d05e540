import type { Sql } from '../../postgres/sql.js';

export interface Column {
  name: string;
  /** The name of its type in `pg_type`; for a domain, of the type beneath. */
  type: string;
}

export interface GeometryColumn {
  name: string;
  isGeography: boolean;
  /** As PostGIS names it, such as `MultiPolygonZ`; `Geometry` if the column takes any. */
  shape: string;
  /** 0 if the column does not declare one. */
  srid: number;
  isIndexed: boolean;
}

/** A table, view or query: whatever can follow FROM. Only what the user may read is listed. */
export interface Relation {
  /** Both are empty for a query. */
  schema: string;
  name: string;
  kind: 'table' | 'materialised' | 'view' | 'foreign' | 'query';
  columns: Column[];
  geometries: GeometryColumn[];
  /** The columns of the primary key. */
  key: string[];
  comment: string | null;
}

/** One geometry column of a relation, with all that is needed to write SQL for it. */
export interface Table {
  from: Sql;
  relation: Relation;
  geometry: GeometryColumn;
  crs: Crs;
  /** Keys seen in a sample of each `jsonb` column, with their JSON types. */
  documentKeys: DocumentKey[];
  caseCollation: string;
}

export interface DocumentKey {
  column: string;
  key: string;
  type: 'string' | 'number' | 'boolean';
}

export interface Crs {
  srid: number;
  /**
   * How the column relates to `srid`: its values carry it, or are to be taken as having it, or
   * each carry their own and must be transformed to it, which no index can follow.
   */
  relation: 'carried' | 'assigned' | 'varies';
  /** For any CRS but plain degrees and Web Mercator. */
  domain?: Domain;
}

/** Where a CRS is defined, as found by `probeDomain`. */
export interface Domain {
  /** The CRS's x and y at each point of a grid of degrees; null where it is not defined. */
  points: ([number, number] | null)[];
  /** Whether it runs on across 180°, so that a shape may lie on both sides. */
  crossesAntimeridian: boolean;
}

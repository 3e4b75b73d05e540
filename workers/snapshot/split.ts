import { UserError } from '../common/errors.js';
import { type Box, longitudeToX, WORLD_MIN, WORLD_SIZE } from '../common/mercator.js';
import { clipLine, clipRing } from '../geometry/clip.js';
import { emptyBox, Polyline } from '../geometry/polyline.js';
import { HOLE, IS_COLLECTION, IS_MULTI, LINE, POINT, SHELL } from './layout.js';
import type { PartBuilder } from './parts.js';
import { asList, project } from './project.js';

const MAX_COLLECTION_DEPTH = 32;
/** A shape that passes 180° by less than this is only imprecise, and leaves no sliver there. */
const SLACK = longitudeToX(1e-6);
const WORLD: Box = { minX: WORLD_MIN, minY: WORLD_MIN, maxX: -WORLD_MIN, maxY: -WORLD_MIN };

const TYPES = new Map<unknown, { kind: number; isMulti: boolean }>([
  ['Point', { kind: POINT, isMulti: false }],
  ['MultiPoint', { kind: POINT, isMulti: true }],
  ['LineString', { kind: LINE, isMulti: false }],
  ['MultiLineString', { kind: LINE, isMulti: true }],
  ['Polygon', { kind: SHELL, isMulti: false }],
  ['MultiPolygon', { kind: SHELL, isMulti: true }],
]);

interface UncheckedGeometry {
  type?: unknown;
  coordinates?: unknown;
  geometries?: unknown;
}

type Parts = Pick<PartBuilder, 'add'>;

const path = new Polyline();
const reach = emptyBox();
const lonePosition: unknown[] = [null];

/**
 * Checks a GeoJSON geometry and splits it into parts, wrapped into the world. Returns the feature's
 * flags for its type.
 */
export function splitIntoParts(geometry: UncheckedGeometry, parts: Parts): number {
  if (geometry.type !== 'GeometryCollection') return addSimple(geometry, parts);
  const members = flatten(geometry, 0).sort((a, b) => typeOf(a).kind - typeOf(b).kind);
  for (const member of members) addSimple(member, parts);
  return IS_COLLECTION;
}

/** Refuses what a builder would, and builds nothing. */
export function hasParts(geometry: UncheckedGeometry): boolean {
  let count = 0;
  splitIntoParts(geometry, { add: () => count++ });
  return count > 0;
}

function flatten(geometry: UncheckedGeometry | null, depth: number): UncheckedGeometry[] {
  if (geometry?.type !== 'GeometryCollection') return geometry ? [geometry] : [];
  if (depth === MAX_COLLECTION_DEPTH) {
    throw new UserError(`geometry collections are nested more than ${depth} deep`);
  }
  return asList(geometry.geometries).flatMap((member) =>
    flatten(member as UncheckedGeometry | null, depth + 1),
  );
}

function typeOf({ type }: UncheckedGeometry): { kind: number; isMulti: boolean } {
  const known = TYPES.get(type);
  if (known) return known;
  const found =
    typeof type === 'string' ? `the type ${JSON.stringify(type.slice(0, 40))}` : 'no type';
  const expected = [...TYPES.keys()].join(', ');
  throw new UserError(`the geometry has ${found}; it must be ${expected} or GeometryCollection`);
}

function addSimple(geometry: UncheckedGeometry, parts: Parts): number {
  const { kind, isMulti } = typeOf(geometry);
  if (geometry.coordinates === null) return 0;
  const coordinates = asList(geometry.coordinates);
  if (!isMulti) addMember(kind, coordinates, parts);
  else for (const member of coordinates) addMember(kind, asList(member), parts);
  return isMulti ? IS_MULTI : 0;
}

function addMember(kind: number, coordinates: unknown[], parts: Parts): void {
  if (coordinates.length === 0) return;
  if (kind === POINT) addPoint(coordinates, parts);
  else if (kind === LINE) addLine(coordinates, parts);
  else addPolygon(coordinates, parts);
}

function addPoint(position: unknown[], parts: Parts): void {
  lonePosition[0] = position;
  project(lonePosition, 0, path);
  const x = path.coordinates[0];
  if (Math.abs(x) > WORLD.maxX + SLACK) path.coordinates[0] -= Math.sign(x) * WORLD_SIZE;
  parts.add(POINT, path);
}

function addLine(positions: unknown[], parts: Parts): void {
  project(positions, 0, path);
  if (isInWorld()) return parts.add(LINE, path);
  for (const shift of shiftsIntoWorld()) {
    project(positions, shift, path);
    if (isInWorld()) parts.add(LINE, path);
    else clipLine(path, WORLD, (stretch) => parts.add(LINE, stretch));
  }
}

function addPolygon(rings: unknown[], parts: Parts): void {
  project(asList(rings[0]), 0, path);
  if (path.end === 0) return;
  if (isInWorld()) {
    parts.add(SHELL, path);
    for (let i = 1; i < rings.length; i++) addRing(HOLE, rings[i], 0, parts);
    return;
  }
  for (const shift of shiftsIntoWorld()) {
    rings.forEach((ring, i) => addRing(i === 0 ? SHELL : HOLE, ring, shift, parts));
  }
}

function addRing(kind: number, positions: unknown, shift: number, parts: Parts): void {
  project(asList(positions), shift, path);
  if (!isInWorld()) clipRing(path, WORLD);
  if (path.end > 0) parts.add(kind, path);
}

/** Also leaves the path's box in `reach`. */
function isInWorld(): boolean {
  path.measure(reach);
  return reach.minX >= WORLD.minX - SLACK && reach.maxX <= WORLD.maxX + SLACK;
}

/** The shifts that each bring a piece of `reach` into the world. */
function shiftsIntoWorld(): number[] {
  return [0, -WORLD_SIZE, WORLD_SIZE].filter(
    (shift) => reach.maxX + shift > WORLD.minX + SLACK && reach.minX + shift < WORLD.maxX - SLACK,
  );
}

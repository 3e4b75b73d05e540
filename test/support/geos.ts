import initGeos from 'geos-wasm';

export type Point = [x: number, y: number];
/** The first point may or may not be repeated at the end. */
export type Ring = Point[];
/** A shell, then its holes. */
export type Polygon = Ring[];

const geos = await initGeos();
const reader = geos.GEOSWKTReader_create();

function ringText(ring: Ring): string {
  const isClosed = String(ring[0]) === String(ring.at(-1));
  const points = isClosed ? ring : [...ring, ring[0]];
  return `(${points.map(([x, y]) => `${x} ${y}`).join(',')})`;
}

/** Why GEOS calls a multipolygon invalid, or undefined if it is valid. */
export function whyInvalid(polygons: Polygon[]): string | undefined {
  if (polygons.length === 0) return undefined;
  if (polygons.some((rings) => rings.some((ring) => ring.length < 3))) return 'Too few points';
  const text = `MULTIPOLYGON(${polygons.map((rings) => `(${rings.map(ringText)})`)})`;
  const textPointer = geos.Module._malloc(text.length + 1);
  geos.Module.stringToUTF8(text, textPointer, text.length + 1);
  const geometry = geos.GEOSWKTReader_read(reader, textPointer);
  geos.Module._free(textPointer);
  if (!geometry) return 'Unreadable geometry';

  const reasonPointer = geos.GEOSisValidReason(geometry);
  const reason = geos.Module.UTF8ToString(reasonPointer);
  geos.GEOSFree(reasonPointer);
  geos.GEOSGeom_destroy(geometry);
  return reason === 'Valid Geometry' ? undefined : reason;
}

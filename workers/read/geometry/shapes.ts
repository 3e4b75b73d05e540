import type { Geometry, Position } from 'geojson';
import { UserError } from '../../common/errors.js';
import { linearize } from './arcs.js';

/** The geometry types of SQL/MM, numbered as WKB and FlatGeobuf number them. */
export const Shape = {
  Point: 1,
  LineString: 2,
  Polygon: 3,
  MultiPoint: 4,
  MultiLineString: 5,
  MultiPolygon: 6,
  GeometryCollection: 7,
  CircularString: 8,
  CompoundCurve: 9,
  CurvePolygon: 10,
  MultiCurve: 11,
  MultiSurface: 12,
  PolyhedralSurface: 15,
  Tin: 16,
  Triangle: 17,
} as const;

/** Positions that arcs may add to one geometry. Without a limit, a small file could fill the heap. */
const MAX_ARC_POSITIONS = 10_000_000;

/** Makes GeoJSON of one geometry, whichever format it is read from. Empty shapes become null. */
export class ShapeMaker {
  private arcPositions = 0;

  /** For a LineString or a CircularString. */
  curve(shape: number, positions: Position[]): Geometry | null {
    if (positions.length === 0) return null;
    if (shape !== Shape.CircularString) return { type: 'LineString', coordinates: positions };
    const coordinates = linearize(positions, MAX_ARC_POSITIONS - this.arcPositions);
    this.arcPositions += coordinates.length;
    return { type: 'LineString', coordinates };
  }

  /** For the shapes that consist of other shapes. */
  combine(shape: number, parts: (Geometry | null)[]): Geometry | null {
    const geometries = parts.filter((part) => part !== null);
    if (geometries.length === 0) return null;
    switch (shape) {
      case Shape.MultiPoint:
        return { type: 'MultiPoint', coordinates: coordinatesOf(geometries, 'Point') };
      case Shape.MultiLineString:
      case Shape.MultiCurve:
        return { type: 'MultiLineString', coordinates: coordinatesOf(geometries, 'LineString') };
      case Shape.CompoundCurve:
        return { type: 'LineString', coordinates: join(coordinatesOf(geometries, 'LineString')) };
      case Shape.Polygon:
      case Shape.Triangle:
      case Shape.CurvePolygon:
        return { type: 'Polygon', coordinates: coordinatesOf(geometries, 'LineString') };
      case Shape.MultiPolygon:
      case Shape.MultiSurface:
      case Shape.PolyhedralSurface:
      case Shape.Tin:
        return { type: 'MultiPolygon', coordinates: coordinatesOf(geometries, 'Polygon') };
      case Shape.GeometryCollection:
        return { type: 'GeometryCollection', geometries };
      default:
        throw unknownShape(shape);
    }
  }
}

/** The binary formats write an empty point as NaN. */
export function pointAt(position: Position): Geometry | null {
  return Number.isNaN(position[0]) ? null : { type: 'Point', coordinates: position };
}

export function unknownShape(shape: number): UserError {
  return new UserError(`the geometry type ${shape} is unknown; the data may be damaged`);
}

type CoordinatesOf = { Point: Position; LineString: Position[]; Polygon: Position[][] };

function coordinatesOf<T extends keyof CoordinatesOf>(
  parts: Geometry[],
  type: T,
): CoordinatesOf[T][] {
  return parts.map((part) => {
    if (part.type !== type) throw new UserError(`a ${part.type} stands where a ${type} belongs`);
    return (part as { coordinates: unknown }).coordinates as CoordinatesOf[T];
  });
}

/** Each curve starts where the last one ended. */
function join(curves: Position[][]): Position[] {
  return curves.flatMap((curve, index) => {
    const end = index > 0 ? curves[index - 1].at(-1) : undefined;
    return end?.[0] === curve[0][0] && end[1] === curve[0][1] ? curve.slice(1) : curve;
  });
}

import { withRoom } from '../common/grow.js';
import type { Box } from '../common/mercator.js';

/** A reusable run of unrounded points. As a ring, it does not need to repeat its first point. */
export class Polyline {
  /** x and y of each point, up to `end`. */
  coordinates: Float64Array = new Float64Array(4096);
  end = 0;

  /** Empties it and makes room for `points` points. */
  reset(points: number): Float64Array {
    this.end = 0;
    if (points * 2 > this.coordinates.length) {
      this.coordinates = withRoom(this.coordinates, points * 2);
    }
    return this.coordinates;
  }

  measure(box: Box): Box {
    const { coordinates, end } = this;
    let minX = Infinity;
    let minY = Infinity;
    let maxX = -Infinity;
    let maxY = -Infinity;
    for (let i = 0; i < end; i += 2) {
      const x = coordinates[i];
      const y = coordinates[i + 1];
      if (x < minX) minX = x;
      if (x > maxX) maxX = x;
      if (y < minY) minY = y;
      if (y > maxY) maxY = y;
    }
    box.minX = minX;
    box.minY = minY;
    box.maxX = maxX;
    box.maxY = maxY;
    return box;
  }

  /** Sums a fan of triangles. As an `upperBound` none cancels another, as a bow-tie's halves do. */
  area(upperBound: boolean): number {
    const { coordinates, end } = this;
    const x = coordinates[0];
    const y = coordinates[1];
    let twice = 0;
    for (let i = 4; i < end; i += 2) {
      const triangle =
        (coordinates[i - 2] - x) * (coordinates[i + 1] - y) -
        (coordinates[i] - x) * (coordinates[i - 1] - y);
      twice += upperBound ? Math.abs(triangle) : triangle;
    }
    return Math.abs(twice) / 2;
  }
}

export function emptyBox(): Box {
  return { minX: Infinity, minY: Infinity, maxX: -Infinity, maxY: -Infinity };
}

export function extendBox(box: Box, other: Box): void {
  if (other.minX < box.minX) box.minX = other.minX;
  if (other.minY < box.minY) box.minY = other.minY;
  if (other.maxX > box.maxX) box.maxX = other.maxX;
  if (other.maxY > box.maxY) box.maxY = other.maxY;
}

// Geometry on whole tile units. Coordinates span less than 2^16, so every product here stays below
// 2^53 and doubles hold it exactly. "Left" and "clockwise" in this folder take y as pointing up: a
// shell has a positive area and its inside on its left.

/** Positive if p lies left of the line from a to b, and zero if it lies on it. */
export function side(
  ax: number,
  ay: number,
  bx: number,
  by: number,
  px: number,
  py: number,
): number {
  return (bx - ax) * (py - ay) - (by - ay) * (px - ax);
}

/** The whole number nearest to a fraction. Halves go up, as the edges of a pixel do. */
export function roundedRatio(numerator: number, denominator: number): number {
  return Math.floor((2 * numerator + denominator) / (2 * denominator)) | 0;
}

/**
 * Whether a segment meets the pixel around a point in its box, given the point's `side`. A pixel
 * owns its two lower edges, and so only one of its corners.
 */
export function meetsPixel(dx: number, dy: number, sideOfCentre: number): boolean {
  const reach = Math.abs(dx) + Math.abs(dy);
  const offset = 2 * Math.abs(sideOfCentre);
  return offset < reach || (offset === reach && 2 * sideOfCentre === dx - dy);
}

/** Grows with the angle of a direction, from 0 to 4. Equal directions give equal numbers. */
export function angleOf(dx: number, dy: number): number {
  const share = dx / (Math.abs(dx) + Math.abs(dy));
  return dy > 0 ? 1 - share : 3 + share;
}

/** The x at which a segment passes from `row` to `row + 1`. One division keeps the order exact. */
export function xAtRow(ax: number, ay: number, bx: number, by: number, row: number): number {
  return (ax * (by - ay) + (bx - ax) * (row + 0.5 - ay)) / (by - ay);
}

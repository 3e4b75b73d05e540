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

/** Whether a segment meets the pixel around p. A pixel owns its two lower edges, so one corner. */
export function meetsPixel(
  ax: number,
  ay: number,
  bx: number,
  by: number,
  px: number,
  py: number,
): boolean {
  const offset = 2 * side(ax, ay, bx, by, px, py);
  const reach = Math.abs(bx - ax) + Math.abs(by - ay);
  if (Math.abs(offset) > reach || !isBetween(ax, ay, bx, by, px, py)) return false;
  return Math.abs(offset) < reach || offset === bx - ax - (by - ay);
}

/** Whether p lies in the box of the segment from a to b. */
export function isBetween(
  ax: number,
  ay: number,
  bx: number,
  by: number,
  px: number,
  py: number,
): boolean {
  return isWithin(px, ax, bx) && isWithin(py, ay, by);
}

function isWithin(value: number, one: number, other: number): boolean {
  return one < other ? one <= value && value <= other : other <= value && value <= one;
}

/** Grows with the angle of a direction. Equal directions give equal numbers. */
export function angleOf(dx: number, dy: number): number {
  const share = dx / (Math.abs(dx) + Math.abs(dy));
  return dy > 0 ? 1 - share : 3 + share;
}

/** The x of the line through a and b at a height. A single division keeps equal places equal. */
export function xAt(ax: number, ay: number, bx: number, by: number, y: number): number {
  return (ax * (by - ay) + (bx - ax) * (y - ay)) / (by - ay);
}

// Unlike Math.min and Math.max these take no branch, which a coastline makes unpredictable.

export function lesser(a: number, b: number): number {
  const difference = (b - a) | 0;
  return (a + (difference & (difference >> 31))) | 0;
}

export function greater(a: number, b: number): number {
  const difference = (a - b) | 0;
  return (a - (difference & (difference >> 31))) | 0;
}

import type { Bands } from './bands.js';
import { spend } from './effort.js';
import { isBetween, roundedRatio, side } from './exact.js';
import type { Nodes } from './nodes.js';
import { PIECE, type Pieces } from './pieces.js';

/** What a contact goes on to cost the later stages, in time and in memory. */
const CROSSING_STEPS = 192;
const TOUCH_STEPS = 32;
/** Work that is linear in the pieces is not worth counting. */
const FREE_STEPS = 16;

/**
 * Makes a node wherever two segments meet, other than neighbours in a ring. A crossing is rounded
 * and becomes hot. Each band is swept from west to east.
 */
export function findContacts(bands: Bands, nodes: Nodes): void {
  const { count, starts, entries, pieces } = bands;
  const { records } = pieces;
  const columnMask = bands.columnEnd(0);
  for (let band = 0; band < count; band++) {
    const end = starts[band + 1];
    const floor = bands.floorOf(band);
    for (let at = starts[band]; at < end - 1; at++) {
      const one = entries[at];
      const minX = records[one + PIECE.minX];
      const minY = records[one + PIECE.minY];
      const maxX = records[one + PIECE.maxX];
      const maxY = records[one + PIECE.maxY];
      const follower = records[one + PIECE.follower];
      let later = at + 1;
      for (; later < end; later++) {
        const other = entries[later];
        const otherMinX = records[other + PIECE.minX];
        if (otherMinX > (maxX | columnMask)) break;
        const otherMinY = records[other + PIECE.minY];
        // Each is negative if it rules the pair out, so that one branch decides.
        const apartInX = (maxX - otherMinX) | (records[other + PIECE.maxX] - minX);
        const apartInY = (maxY - otherMinY) | (records[other + PIECE.maxY] - minY);
        const metInEarlierBand = (minY - floor) & (otherMinY - floor);
        const neighbours = ((follower ^ other) - 1) | ((records[other + PIECE.follower] ^ one) - 1);
        if ((apartInX | apartInY | metInEarlierBand | neighbours) >= 0) {
          comparePieces(pieces, nodes, one, other);
        }
      }
      if (later - at > FREE_STEPS) spend(later - at);
    }
  }
}

function comparePieces(pieces: Pieces, nodes: Nodes, one: number, other: number): void {
  const { records, next } = pieces;
  const xy = pieces.rings.coordinates;
  const otherFirst = records[other + PIECE.first];
  const otherEnd = records[other + PIECE.end];
  for (let a = records[one + PIECE.first]; a < records[one + PIECE.end]; a++) {
    const ax = xy[a * 2];
    const ay = xy[a * 2 + 1];
    const bx = xy[next[a] * 2];
    const by = xy[next[a] * 2 + 1];
    let sideOfC = side(ax, ay, bx, by, xy[otherFirst * 2], xy[otherFirst * 2 + 1]);
    for (let c = otherFirst; c < otherEnd; c++) {
      const sideOfD = side(ax, ay, bx, by, xy[next[c] * 2], xy[next[c] * 2 + 1]);
      if (sideOfC * sideOfD <= 0) compareSegments(pieces, nodes, a, c);
      sideOfC = sideOfD;
    }
  }
  spend((otherEnd - otherFirst) * (records[one + PIECE.end] - records[one + PIECE.first]));
}

/** The other segment is known to meet the line of the one. */
function compareSegments({ rings, next }: Pieces, nodes: Nodes, one: number, other: number): void {
  const xy = rings.coordinates;
  const ax = xy[one * 2];
  const ay = xy[one * 2 + 1];
  const bx = xy[next[one] * 2];
  const by = xy[next[one] * 2 + 1];
  const cx = xy[other * 2];
  const cy = xy[other * 2 + 1];
  const dx = xy[next[other] * 2];
  const dy = xy[next[other] * 2 + 1];
  const sideOfA = side(cx, cy, dx, dy, ax, ay);
  const sideOfB = side(cx, cy, dx, dy, bx, by);
  if (sideOfA * sideOfB > 0) return;

  const sideOfC = side(ax, ay, bx, by, cx, cy);
  if (sideOfA * sideOfB < 0 && sideOfC * side(ax, ay, bx, by, dx, dy) < 0) {
    const x = ax + roundedRatio((bx - ax) * sideOfA, sideOfA - sideOfB);
    const y = ay + roundedRatio((by - ay) * sideOfA, sideOfA - sideOfB);
    nodes.heat(x, y);
    spend(CROSSING_STEPS);
    return;
  }
  // Every point starts a segment, so the ends have their turn in another pair.
  if (sideOfA === 0 && isBetween(cx, cy, dx, dy, ax, ay)) join(nodes, one, other, ax, ay);
  if (sideOfC === 0 && isBetween(ax, ay, bx, by, cx, cy)) join(nodes, one, other, cx, cy);
}

function join(nodes: Nodes, one: number, other: number, x: number, y: number): void {
  const node = nodes.at(x, y);
  nodes.pin(one, node);
  nodes.pin(other, node);
  spend(TOUCH_STEPS);
}

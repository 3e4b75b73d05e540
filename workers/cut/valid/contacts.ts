import { spend } from './effort.js';
import { roundedRatio, side } from './exact.js';
import type { Nodes } from './nodes.js';
import { MAX_X, MAX_Y, MIN_X, MIN_Y, type Segments } from './segments.js';

/** What a contact goes on to cost the later stages. */
const CONTACT_STEPS = 32;

/**
 * Makes a node wherever two segments meet, other than neighbours in a ring. A crossing is rounded
 * and becomes hot. Each band is swept from west to east.
 */
export function findContacts(segments: Segments, nodes: Nodes): void {
  const { bandCount, bandStarts, entries, boxes, next } = segments;
  for (let band = 0; band < bandCount; band++) {
    const end = bandStarts[band + 1];
    const floor = segments.floorOf(band);
    for (let at = bandStarts[band]; at < end - 1; at++) {
      const one = entries[at];
      const minY = boxes[one * 4 + MIN_Y];
      const maxY = boxes[one * 4 + MAX_Y];
      const lastX = segments.columnEnd(boxes[one * 4 + MAX_X]);
      const following = next[one];
      let later = at + 1;
      for (; later < end; later++) {
        const other = entries[later];
        if (boxes[other * 4 + MIN_X] > lastX) break;
        const otherMinY = boxes[other * 4 + MIN_Y];
        // Negative if the boxes are apart, or if both began in an earlier band and met there.
        const apart =
          (maxY - otherMinY) |
          (boxes[other * 4 + MAX_Y] - minY) |
          ((minY - floor) & (otherMinY - floor));
        if (apart >= 0 && other !== following && next[other] !== one)
          meet(segments, nodes, one, other);
      }
      spend(later - at);
    }
  }
}

function meet(segments: Segments, nodes: Nodes, one: number, other: number): void {
  const xy = segments.rings.coordinates;
  const ax = xy[one * 2];
  const ay = xy[one * 2 + 1];
  const bx = xy[segments.next[one] * 2];
  const by = xy[segments.next[one] * 2 + 1];
  const cx = xy[other * 2];
  const cy = xy[other * 2 + 1];
  const dx = xy[segments.next[other] * 2];
  const dy = xy[segments.next[other] * 2 + 1];

  const sideOfC = side(ax, ay, bx, by, cx, cy);
  const sideOfD = side(ax, ay, bx, by, dx, dy);
  if (sideOfC * sideOfD > 0) return;
  const sideOfA = side(cx, cy, dx, dy, ax, ay);
  const sideOfB = side(cx, cy, dx, dy, bx, by);
  if (sideOfA * sideOfB > 0) return;

  spend(CONTACT_STEPS);
  if (sideOfA * sideOfB < 0 && sideOfC * sideOfD < 0) {
    const x = ax + roundedRatio((bx - ax) * sideOfA, sideOfA - sideOfB);
    const y = ay + roundedRatio((by - ay) * sideOfA, sideOfA - sideOfB);
    nodes.heat(x, y);
    return;
  }
  // Every point starts a segment, so the ends have their turn in another pair.
  if (sideOfA === 0 && segments.boxHolds(other, ax, ay)) join(nodes, one, other, ax, ay);
  if (sideOfC === 0 && segments.boxHolds(one, cx, cy)) join(nodes, one, other, cx, cy);
}

function join(nodes: Nodes, one: number, other: number, x: number, y: number): void {
  const node = nodes.at(x, y);
  nodes.pin(one, node);
  nodes.pin(other, node);
}

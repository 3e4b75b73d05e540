import { type Bounds, boundsToBox, type Box, splitAt180, WORLD_MAX } from '../common/mercator.js';
import { checkDeadline } from '../cut/deadline.js';
import { clipLine } from '../geometry/clip.js';
import { Polyline } from '../geometry/polyline.js';
import { HOLE, LINE, PART, POINT } from '../snapshot/layout.js';
import { EVERY_VERTEX, trace, Window } from '../snapshot/trace.js';
import type { SnapshotView } from '../snapshot/view.js';

const path = new Polyline();

/** The features whose geometry meets the bounds, edges included, in order. */
export function featuresInBounds(view: SnapshotView, bounds: Bounds): Int32Array {
  const found = Int32Array.from(
    splitAt180(bounds).flatMap((piece) => featuresInBox(view, boundsToBox(piece))),
  );
  return found.sort().filter((feature, index) => feature !== found[index - 1]);
}

function featuresInBox(view: SnapshotView, box: Box): number[] {
  // Rounded as the vertices were, so that a point on the edge stays on it.
  const [minX, minY, maxX, maxY] = [box.minX, box.minY, box.maxX, box.maxY].map(Math.round);
  const window = new Window(minX, minY, maxX, maxY, 0, 0, 1);
  const parts: number[] = [];
  const reach = { minX: Math.min(minX, WORLD_MAX), minY: Math.min(minY, WORLD_MAX), maxX, maxY };
  view.search(reach, (_, part) => parts.push(part));

  const found: number[] = [];
  // The shells that lie all around the box, and none of whose holes do.
  const surrounding = new Set<number>();
  Int32Array.from(parts)
    .sort()
    .forEach((part, index) => {
      const feature = view.featureOf(part);
      const kind = view.kindOf(part);
      if (feature === found.at(-1)) return;
      if (index % 256 === 0) checkDeadline();
      if (kind === POINT || touches(view, part, window)) found.push(feature);
      else if (kind === LINE || !encloses(path, minX, minY)) return;
      else if (kind === HOLE)
        surrounding.delete(view.sections.parts[part * PART.stride + PART.shell]);
      else surrounding.add(part);
    });
  return found.concat([...surrounding].map((shell) => view.featureOf(shell)));
}

/** Leaves the part in `path`: closed if it is a ring, and exact wherever it nears the window. */
function touches(view: SnapshotView, part: number, window: Window): boolean {
  trace(view, part, window, EVERY_VERTEX, false, path);
  if (view.kindOf(part) !== LINE) {
    const { end } = path;
    path.reset(end / 2 + 1).copyWithin(end, 0, 2);
    path.end = end + 2;
  }
  let touched = false;
  clipLine(path, window, () => (touched = true));
  return touched;
}

/** By winding, as tiles fill a ring that crosses itself. */
function encloses({ coordinates, end }: Polyline, x: number, y: number): boolean {
  let winding = 0;
  for (let at = 2; at < end; at += 2) {
    const fromX = coordinates[at - 2];
    const fromY = coordinates[at - 1];
    const toY = coordinates[at + 1];
    if (fromY > y === toY > y) continue;
    if (x < fromX + ((coordinates[at] - fromX) * (y - fromY)) / (toY - fromY))
      winding += toY > fromY ? 1 : -1;
  }
  return winding !== 0;
}

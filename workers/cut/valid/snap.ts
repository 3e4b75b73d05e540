import { withRoom } from '../../common/grow.js';
import type { Bands } from './bands.js';
import { spend } from './effort.js';
import { greater, lesser, meetsPixel, side } from './exact.js';
import type { Nodes } from './nodes.js';
import { PIECE } from './pieces.js';

/** What a stop goes on to cost the later stages. */
const PIN_STEPS = 16;

let isBent = new Uint8Array(0);

/**
 * Snap rounding, confined to the places at fault. Every segment that meets a hot pixel is routed
 * through its centre. A segment that is bent this way could sweep over a point beside it, so the
 * points whose pixels it meets turn hot as well. When no more do, no two segments cross, none has
 * left its box or moved by as much as a unit, and all the others are as they were.
 */
export function snapToHotPixels(bands: Bands, nodes: Nodes): void {
  if (nodes.hotCount === 0) return;
  const { segmentCount } = bands.pieces;
  isBent = withRoom(isBent, segmentCount).fill(0, 0, segmentCount);
  for (let turn = 0; turn < nodes.hotCount; turn++) drawIn(bands, nodes, nodes.hot[turn]);
}

function drawIn(bands: Bands, nodes: Nodes, node: number): void {
  const { starts, entries, reach } = bands;
  const { records, next, rings } = bands.pieces;
  const xy = rings.coordinates;
  const x = nodes.coordinates[node * 2];
  const y = nodes.coordinates[node * 2 + 1];
  const band = bands.bandOf(y);
  const end = bands.endAt(band, x);
  let at = end - 1;
  for (; at >= starts[band] && reach[at] >= x; at--) {
    const piece = entries[at];
    if (!overlaps(records, piece, x, y, x, y)) continue;
    for (
      let segment = records[piece + PIECE.first];
      segment < records[piece + PIECE.end];
      segment++
    ) {
      const ax = xy[segment * 2];
      const ay = xy[segment * 2 + 1];
      const bx = xy[next[segment] * 2];
      const by = xy[next[segment] * 2 + 1];
      if (!meetsPixel(ax, ay, bx, by, x, y)) continue;
      nodes.pin(segment, node);
      spend(PIN_STEPS);
      if (!isBent[segment] && side(ax, ay, bx, by, x, y) !== 0) {
        isBent[segment] = 1;
        heatPointsAlong(bands, nodes, ax, ay, bx, by);
      }
    }
  }
  spend(end - at);
}

function heatPointsAlong(
  bands: Bands,
  nodes: Nodes,
  ax: number,
  ay: number,
  bx: number,
  by: number,
): void {
  const { starts, entries, reach } = bands;
  const { records, rings } = bands.pieces;
  const xy = rings.coordinates;
  const minX = lesser(ax, bx);
  const minY = lesser(ay, by);
  const maxX = greater(ax, bx);
  const maxY = greater(ay, by);
  for (let band = bands.bandOf(minY); band <= bands.bandOf(maxY); band++) {
    const end = bands.endAt(band, maxX);
    let at = end - 1;
    for (; at >= starts[band] && reach[at] >= minX; at--) {
      const piece = entries[at];
      if (!overlaps(records, piece, minX, minY, maxX, maxY)) continue;
      for (let point = records[piece + PIECE.first]; point < records[piece + PIECE.end]; point++) {
        const x = xy[point * 2];
        const y = xy[point * 2 + 1];
        if (!meetsPixel(ax, ay, bx, by, x, y)) continue;
        if ((x !== ax || y !== ay) && (x !== bx || y !== by)) nodes.heat(x, y);
      }
    }
    spend(end - at);
  }
}

function overlaps(
  records: Int32Array,
  piece: number,
  minX: number,
  minY: number,
  maxX: number,
  maxY: number,
): boolean {
  const apartInX = (maxX - records[piece + PIECE.minX]) | (records[piece + PIECE.maxX] - minX);
  return (
    (apartInX | (maxY - records[piece + PIECE.minY]) | (records[piece + PIECE.maxY] - minY)) >= 0
  );
}

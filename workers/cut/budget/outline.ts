import { clipLine } from '../../geometry/clip.js';
import { Polyline } from '../../geometry/polyline.js';
import { trace } from '../../snapshot/trace.js';
import type { Candidates } from '../candidates.js';
import type { CutRequest } from '../request.js';

// What a candidate's box cannot tell of a long shape.

/** An area is measured on an outline that strays by this share of its size. */
const AREA_ERROR = 1 / 32;

const outline = new Polyline();

/** Whether a line comes into the tile or its buffer. */
export function entersTile(request: CutRequest, candidates: Candidates, line: number): boolean {
  const key = candidates.keyOf(line);
  if (key & 1) return true;
  const { view, window, firstPart } = request.scans[candidates.scanOf(line)];
  trace(view, (key >> 1) - firstPart, window, request.tolerance * request.unit, false, outline);
  let enters = false;
  clipLine(outline, request.clipBox, () => (enters = true));
  return enters;
}

/** Roughly the area of a whole shell, in tiles. */
export function areaOf(request: CutRequest, candidates: Candidates, shell: number): number {
  const { view, window, firstPart } = request.scans[candidates.scanOf(shell)];
  const part = (candidates.keyOf(shell) >> 1) - firstPart;
  trace(view, part, window, candidates.sizeOf(shell) * AREA_ERROR, true, outline);
  return outline.area(false) / request.extent ** 2;
}

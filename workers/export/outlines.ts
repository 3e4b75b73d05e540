/**
 * Where no point, line or ring passes, all tiles of a zoom are the same: empty, or filled by the same
 * polygons. Tiles of lower zooms cannot tell where that is, as they leave out specks and small holes.
 */
import type { Layer } from '../common/layer.js';
import { type Box, sideAt, type TileAddress, tileBox, worldShifts } from '../common/mercator.js';
import { isCurrent } from '../cut/request.js';
import { clipLine } from '../geometry/clip.js';
import { Polyline } from '../geometry/polyline.js';
import { ENTRY, KIND_MASK, LINE, SHELL } from '../snapshot/layout.js';
import { trace, Window } from '../snapshot/trace.js';
import { openSnapshot, type SnapshotView } from '../snapshot/view.js';

/** A square with more parts than this is taken to be crossed, without listing them. */
const MAX_PARTS = 8192;
/** Outlines are followed to within this share of a square's side. */
const PRECISION = 1 / 128;
const TOO_MANY = new Error('too many parts');

/** Its box is moved by `shift` if it is seen across 180°. */
export interface Part extends Box {
  view: SnapshotView;
  part: number;
  kind: number;
  shift: number;
}

/** What a square and its buffer hold. */
export interface Surroundings {
  /** Whether an outline may pass. */
  isCrossed: boolean;
  /** Those that may pass, and the shells that may lie around it. Absent if there are too many. */
  parts: Part[] | undefined;
}

const polyline = new Polyline();
let isHit = false;
const noteHit = (): void => void (isHit = true);

/** Looks at the layers as the tiles of one zoom would. */
export class Outlines {
  /** How far outside a tile an outline can change it, in world units. */
  private readonly reach: number;

  constructor(
    private readonly layers: Layer[],
    zoom: number,
  ) {
    const shares = layers.map(
      ({ settings }) => (settings.buffer + settings.tolerance + 1) / settings.extent,
    );
    this.reach = Math.max(0, ...shares) * sideAt(zoom);
  }

  /** `known` are the parts of a square that holds this one. */
  around(square: TileAddress, known: Part[] | undefined): Surroundings {
    const side = sideAt(square.z);
    const box = tileBox(square, this.reach / side);
    const candidates = known ?? this.search(box);
    if (!candidates) return { isCrossed: true, parts: undefined };

    const { minX, minY, maxX, maxY } = box;
    const parts: Part[] = [];
    let isCrossed = false;
    for (const part of candidates) {
      if (part.maxX < minX || part.minX > maxX || part.maxY < minY || part.minY > maxY) continue;
      parts.push(part);
      // An outline touches all four sides of its box.
      isCrossed ||=
        part.minX >= minX && part.maxX <= maxX && part.minY >= minY && part.maxY <= maxY;
    }
    if (isCrossed || parts.some((part) => crosses(part, box, side * PRECISION)))
      return { isCrossed: true, parts };
    return { isCrossed, parts: parts.filter(({ kind }) => kind === SHELL) };
  }

  private search(box: Box): Part[] | undefined {
    const parts: Part[] = [];
    try {
      for (const { snapshots, version } of this.layers) {
        for (const snapshot of snapshots) {
          const [view, admits] = [openSnapshot(snapshot), isCurrent(snapshot, version)];
          for (const shift of worldShifts(box)) collect(view, admits, box, shift, parts);
        }
      }
      return parts;
    } catch (error) {
      if (error !== TOO_MANY) throw error;
      return undefined;
    }
  }
}

function collect(
  view: SnapshotView,
  admits: ((feature: number) => boolean) | undefined,
  box: Box,
  shift: number,
  parts: Part[],
): void {
  const { entries } = view.sections;
  for (const { tree, firstEntry } of view.allBands) {
    tree.search(
      box.minX - shift,
      box.minY,
      box.maxX - shift,
      box.maxY,
      (item, minX, minY, maxX, maxY) => {
        const entry = (firstEntry + item) * ENTRY.stride;
        if (admits && !admits(entries[entry + ENTRY.feature])) return;
        const [part, kind] = [
          entries[entry + ENTRY.part],
          entries[entry + ENTRY.traits] & KIND_MASK,
        ];
        // The index has no other way to end a search.
        if (parts.length === MAX_PARTS) throw TOO_MANY;
        parts.push({ view, part, kind, shift, minX: minX + shift, minY, maxX: maxX + shift, maxY });
      },
    );
  }
}

/** If the true outline meets the box, the simplified one meets the box widened by the tolerance. */
function crosses({ view, part, kind, shift }: Part, box: Box, tolerance: number): boolean {
  const [minX, maxX] = [box.minX - shift - tolerance, box.maxX - shift + tolerance];
  const window = new Window(minX, box.minY - tolerance, maxX, box.maxY + tolerance, 0, 0, 1);
  trace(view, part, window, tolerance, false, polyline);
  if (kind !== LINE) {
    const { coordinates } = polyline;
    coordinates[polyline.end++] = coordinates[0];
    coordinates[polyline.end++] = coordinates[1];
  }
  isHit = false;
  clipLine(polyline, window, noteHit);
  return isHit;
}

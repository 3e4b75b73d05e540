import type { TilePlan, TileRow } from './sql/tile.js';

/** A vertex takes two bytes or a little more. */
const VERTEX_BYTES = 2;
/** Shapes with no more vertices than this have little left to simplify. */
const PLAIN_VERTICES = 12;
/** The coarsest tolerance, as a share of the tile's side. */
const MAX_TOLERANCE_SHARE = 1 / 256;
/** Each try reads the whole area again, so it aims low enough to be the last. */
const AIM = 0.75;

/** Asks for a tile, and for less of it until it is within budget. */
export async function fitToBudget(
  plan: TilePlan,
  ask: (plan: TilePlan) => Promise<TileRow>,
): Promise<{ bytes: Uint8Array; thinned: boolean }> {
  for (let tries = 1; ; tries++) {
    const row = await ask(plan);
    if (row.bytes) return { bytes: row.bytes, thinned: tries > 1 };
    plan = lessOf(plan, row, tries);
  }
}

/** Simplifies harder while that may help, and only then drops features. */
function lessOf(plan: TilePlan, { size, features, vertices }: TileRow, tries: number): TilePlan {
  const { extent, maxTileSize } = plan;
  const maxTolerance = extent * MAX_TOLERANCE_SHARE;
  const spare = Math.max(vertices - features * PLAIN_VERTICES, 0) * VERTEX_BYTES;
  const excess = size - maxTileSize;
  if (plan.tolerance < maxTolerance && spare > size / 4) {
    plan = { ...plan, tolerance: Math.min(Math.max(plan.tolerance, 1) * 3, maxTolerance) };
    if (spare > excess) return plan;
  }
  const keep = Math.floor(features * (maxTileSize / size) * AIM ** Math.ceil(tries / 2));
  return { ...plan, keep: features > 1 ? Math.max(keep, 1) : 0 };
}

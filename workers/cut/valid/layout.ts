/** The record of a piece: its box, its segments, and the piece that follows it in its ring. */
export const enum PIECE {
  minX,
  minY,
  maxX,
  maxY,
  first,
  end,
  follower,
  stride,
}

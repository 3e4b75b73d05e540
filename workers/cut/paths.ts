import { withRoom } from '../common/grow.js';

/**
 * The lines or rings of one feature in whole tile units, in arrays that are reused from feature to
 * feature. No point repeats the one before it, and a ring does not repeat its first point.
 */
export class Paths {
  /** x and y of each point. */
  coordinates = new Int32Array(4096);
  /** Path `i` is `coordinates[starts[i]]` up to `coordinates[starts[i + 1]]`. */
  starts = new Int32Array(256);
  /** 1 for a hole. Holes follow their shell. */
  isHole = new Uint8Array(256);
  count = 0;

  clear(): void {
    this.count = 0;
  }

  /** Makes room for a path of up to `points` points and returns where its coordinates go. */
  begin(points: number): number {
    const start = this.starts[this.count];
    if (start + points * 2 > this.coordinates.length) {
      this.coordinates = withRoom(this.coordinates, start + points * 2);
    }
    return start;
  }

  /** Keeps the path that was begun, whose coordinates stop before `end`. */
  commit(end: number, isHole = false): void {
    if (this.count + 2 > this.starts.length) {
      this.starts = withRoom(this.starts, this.count + 2);
      this.isHole = withRoom(this.isHole, this.starts.length);
    }
    this.isHole[this.count] = isHole ? 1 : 0;
    this.starts[++this.count] = end;
  }
}

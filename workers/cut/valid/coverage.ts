import { withRoom } from '../../common/grow.js';
import type { Paths } from '../paths.js';

/**
 * The rule for what a feature covers, kept up to date for a point that travels across its rings: a
 * point is covered if some shell winds around it while none of that shell's holes does.
 */
export class Coverage {
  private windings = new Int32Array(0);
  private shellOf = new Int32Array(0);
  /** For each shell: 1 if it winds around the point, less the number of its holes that do. */
  private balances = new Int32Array(0);
  private coveringShells = 0;

  get isCovered(): boolean {
    return this.coveringShells > 0;
  }

  /** Puts the point outside all rings. */
  reset({ count, isHole }: Paths): void {
    if (count > this.windings.length) {
      this.windings = withRoom(this.windings, count);
      this.shellOf = withRoom(this.shellOf, this.windings.length);
      this.balances = withRoom(this.balances, this.windings.length);
    }
    for (let ring = 0, shell = 0; ring < count; ring++) {
      if (!isHole[ring]) shell = ring;
      this.shellOf[ring] = shell;
      this.windings[ring] = this.balances[ring] = 0;
    }
    this.coveringShells = 0;
  }

  /** `direction` is 1 or -1, by the way that the ring runs where it is crossed. */
  cross(ring: number, direction: number): void {
    const before = this.windings[ring];
    const after = (this.windings[ring] = before + direction);
    if (before !== 0 && after !== 0) return;
    const shell = this.shellOf[ring];
    if (this.balances[shell] === 1) this.coveringShells--;
    this.balances[shell] += (before === 0) === (ring === shell) ? 1 : -1;
    if (this.balances[shell] === 1) this.coveringShells++;
  }
}

const LABEL = /^\s*((grand |sub)?totals?|sum(me|a)?|gesamt)\b/i;

/** A spreadsheet's row of totals may add up the coordinates too, and that sum is no place. */
export class CoordinateSums {
  private x = 0;
  private y = 0;
  private count = 0;

  /** Meets each row that has coordinates, in order. */
  isTotal(x: number, y: number, row: string[]): boolean {
    const isSum = this.count > 1 && Math.abs(x - this.x) + Math.abs(y - this.y) < 0.01;
    if (isSum && row.some((cell) => LABEL.test(cell))) return true;
    this.x += x;
    this.y += y;
    this.count++;
    return false;
  }
}

import type { Position } from 'geojson';
import { UserError } from '../../common/errors.js';

/** A segment of one degree strays from its arc by 4 cm for each kilometre of radius. */
const MAX_STEP = Math.PI / 180;
const TURN = 2 * Math.PI;

/** Turns a CircularString, whose arcs each run through three positions, into segments. */
export function linearize(positions: Position[], maxLength: number): Position[] {
  if (positions.length === 0) return [];
  if (positions.length < 3 || positions.length % 2 === 0) {
    throw new UserError('a CircularString needs an odd number of positions, and at least three');
  }
  const path = [positions[0]];
  for (let i = 2; i < positions.length; i += 2) {
    const [start, middle, end] = [positions[i - 2], positions[i - 1], positions[i]];
    const circle = circleThrough(start, middle, end);
    if (circle) addArc(path, circle, start, middle);
    path.push(middle);
    if (circle) addArc(path, circle, middle, end);
    path.push(end);
    if (path.length > maxLength) {
      throw new UserError('the arcs of one feature need too many segments; split it', 'too-large');
    }
  }
  return path;
}

interface Circle {
  x: number;
  y: number;
  /** 1 for anticlockwise, -1 for clockwise. */
  direction: number;
}

/** Undefined if the positions lie on a line. */
function circleThrough([x0, y0]: Position, middle: Position, end: Position): Circle | undefined {
  // Relative to the start, since squares of projected coordinates would swallow the small digits.
  const [x1, y1, x2, y2] = [middle[0] - x0, middle[1] - y0, end[0] - x0, end[1] - y0];
  const [square1, square2] = [x1 * x1 + y1 * y1, x2 * x2 + y2 * y2];
  if (square2 === 0 && square1 > 0) return { x: x0 + x1 / 2, y: y0 + y1 / 2, direction: 1 };
  const cross = x1 * y2 - x2 * y1;
  if (!(Math.abs(cross) > 1e-9 * (square1 + square2))) return undefined;
  return {
    x: x0 + (y2 * square1 - y1 * square2) / (2 * cross),
    y: y0 + (x1 * square2 - x2 * square1) / (2 * cross),
    direction: Math.sign(cross),
  };
}

/** Equal steps, so that two parcels get the same positions for the arc between them. */
function addArc(path: Position[], { x, y, direction }: Circle, from: Position, to: Position): void {
  const radius = Math.hypot(from[0] - x, from[1] - y);
  const start = Math.atan2(from[1] - y, from[0] - x);
  const sweep = (direction * (Math.atan2(to[1] - y, to[0] - x) - start) + TURN) % TURN;
  const steps = Math.ceil(sweep / MAX_STEP - 1e-6);
  for (let step = 1; step < steps; step++) {
    const angle = start + (direction * sweep * step) / steps;
    path.push([x + radius * Math.cos(angle), y + radius * Math.sin(angle)]);
  }
}

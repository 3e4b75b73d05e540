import { withRoom } from '../common/grow.js';
import { type Box, WORLD_MAX, WORLD_MIN } from '../common/mercator.js';
import { emptyBox, extendBox, type Polyline } from '../geometry/polyline.js';
import { withLayerRoom } from './allocate.js';
import { asFloats, HOLE, LINE, MAX_SNAPSHOT_BYTES, PART, POINT, SHELL, VERTEX } from './layout.js';
import { writeVertexTree } from './vertex-tree.js';

/** What the index needs of each part, as doubles. `size` and `weight` are as in ENTRY. */
export const enum MEASURES {
  minX = 0,
  minY = 1,
  maxX = 2,
  maxY = 3,
  size = 4,
  weight = 5,
  stride = 6,
}

/** Stores points, lines and rings that are projected and lie within the world. */
export class PartBuilder {
  parts = new Int32Array(16 * PART.stride);
  measures = new Float64Array(16 * MEASURES.stride);
  vertices = new Int32Array(16 * VERTEX.stride);
  count = 0;
  vertexCount = 0;
  /** A bit for each kind of part that was added. */
  kindBits = 0;
  /** Around the parts of the current feature. */
  readonly featureBox: Box = emptyBox();
  private distances = asFloats(this.vertices);
  private readonly box = emptyBox();
  private feature = 0;
  private priority: number | undefined;
  private shell = 0;

  beginFeature(feature: number, priority: number | undefined): void {
    this.feature = feature;
    this.priority = priority;
    this.featureBox.minX = this.featureBox.minY = Infinity;
    this.featureBox.maxX = this.featureBox.maxY = -Infinity;
  }

  /** Rounds `path` in place and stores it. It must have a point. */
  add(kind: number, path: Polyline): void {
    const isRing = kind >= SHELL;
    roundPoints(path);
    if (kind !== POINT) giveEnd(path, isRing);
    const points = path.coordinates;
    const lastPoint = path.end / 2 - 1;
    this.makeRoom(lastPoint + 1);
    this.describe(kind, path);

    this.addEnd(points, 0);
    if (kind === POINT) return;
    if (!isRing) this.addEnd(points, lastPoint);
    writeVertexTree(points, lastPoint, isRing, this.vertices, this.distances, this.vertexCount);
    this.vertexCount += lastPoint - 1;
  }

  /** The PART records, with the one that closes the last. */
  records(): Int32Array {
    this.parts[this.count * PART.stride + PART.firstVertex] = this.vertexCount;
    return this.parts.subarray(0, (this.count + 1) * PART.stride);
  }

  private addEnd(points: Float64Array, point: number): void {
    const record = this.vertexCount++ * VERTEX.stride;
    this.vertices[record + VERTEX.x] = points[2 * point];
    this.vertices[record + VERTEX.y] = points[2 * point + 1];
  }

  private describe(kind: number, path: Polyline): void {
    const { parts, measures } = this;
    const part = this.count++;
    if (kind === SHELL) this.shell = part;
    this.kindBits |= 1 << kind;
    const record = part * PART.stride;
    parts[record + PART.firstVertex] = this.vertexCount;
    parts[record + PART.feature] = this.feature;
    parts[record + PART.kind] = kind;
    parts[record + PART.shell] = this.shell;

    const box = path.measure(this.box);
    extendBox(this.featureBox, box);
    const size = Math.fround(sizeOf(kind, path, box));
    const at = part * MEASURES.stride;
    measures[at + MEASURES.minX] = box.minX;
    measures[at + MEASURES.minY] = box.minY;
    measures[at + MEASURES.maxX] = box.maxX;
    measures[at + MEASURES.maxY] = box.maxY;
    measures[at + MEASURES.size] = size;
    measures[at + MEASURES.weight] =
      this.priority ?? (kind >= SHELL ? Math.sqrt(path.area(false)) : size);
  }

  private makeRoom(points: number): void {
    const count = this.count + 2;
    this.parts = withLayerRoom(this.parts, count * PART.stride);
    this.measures = withLayerRoom(this.measures, count * MEASURES.stride, 4 * MAX_SNAPSHOT_BYTES);
    const length = (this.vertexCount + points) * VERTEX.stride;
    if (length > this.vertices.length) {
      this.vertices = withLayerRoom(this.vertices, length);
      this.distances = asFloats(this.vertices);
    }
  }
}

function roundToWorld(coordinate: number): number {
  const rounded = Math.floor(coordinate + 0.5);
  return rounded > WORLD_MAX ? WORLD_MAX : rounded < WORLD_MIN ? WORLD_MIN : rounded;
}

/** Also drops each point that repeats the one before it. */
function roundPoints(path: Polyline): void {
  const { coordinates, end } = path;
  let at = 0;
  for (let i = 0; i < end; i += 2) {
    const x = roundToWorld(coordinates[i]);
    const y = roundToWorld(coordinates[i + 1]);
    if (at > 0 && x === coordinates[at - 2] && y === coordinates[at - 1]) continue;
    coordinates[at++] = x;
    coordinates[at++] = y;
  }
  path.end = at;
}

/** Closes an open ring, and lets a line or a ring of one point end where it starts. */
function giveEnd(path: Polyline, isRing: boolean): void {
  const { coordinates, end } = path;
  const isClosed =
    coordinates[0] === coordinates[end - 2] && coordinates[1] === coordinates[end - 1];
  if (end > 2 && (isClosed || !isRing)) return;
  path.coordinates = withRoom(coordinates, end + 2);
  path.coordinates[path.end++] = coordinates[0];
  path.coordinates[path.end++] = coordinates[1];
}

function sizeOf(kind: number, path: Polyline, box: Box): number {
  if (kind === LINE) return length(path);
  const longerSide = Math.max(box.maxX - box.minX, box.maxY - box.minY);
  return kind === HOLE ? Math.min(longerSide, Math.sqrt(path.area(true))) : longerSide;
}

function length({ coordinates, end }: Polyline): number {
  let sum = 0;
  for (let i = 2; i < end; i += 2) {
    const dx = coordinates[i] - coordinates[i - 2];
    const dy = coordinates[i + 1] - coordinates[i - 1];
    sum += Math.sqrt(dx * dx + dy * dy);
  }
  return sum;
}

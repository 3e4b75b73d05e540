import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { zxyToTileId } from 'pmtiles';
import { describe, expect, it } from 'vitest';
import { RUN, WORLD_SQUARE } from '../../../workers/common/export.js';
import { boundsToBox } from '../../../workers/common/mercator.js';
import { cutTile } from '../../../workers/cut/cut.js';
import { exportBlock } from '../../../workers/export/block.js';
import { surveyLayer } from '../../../workers/export/survey.js';
import { layerOf, shapesIn, times } from '../../support/layers.js';

const world = shapesIn({ z: 0, x: 0, y: 0 });
const polygon = (...rings) => ({ geometry: { type: 'Polygon', coordinates: rings } });

/** Every run of a zoom, in the order in which they would be written. */
async function runsOf(layers, zoom, areas?, square = WORLD_SQUARE) {
  const members = layers.map((layer) => ({ layer }));
  const { batch, rest } = await exportBlock(
    { zoom, square, members, areas },
    { deadline: Infinity, transfer() {} },
  );
  const contents = batch.ends.map((end, i) =>
    gunzipSync(batch.bytes.subarray(batch.ends[i - 1] ?? 0, end)).toString('hex'),
  );
  const runs = times(batch.runs.length / RUN.stride, (i) => {
    const [index, x, y, side, content] = batch.runs.subarray(i * RUN.stride);
    return { index, x, y, side, tile: contents[content] };
  });
  for (const next of rest) runs.push(...(await runsOf(layers, zoom, areas, next)));
  return runs;
}

function tilesOf(runs) {
  return Object.fromEntries(
    runs.flatMap(({ x, y, side, tile }) =>
      times(side * side, (i) => [`${x + (i % side)}/${y + Math.floor(i / side)}`, tile]),
    ),
  );
}

function cutEveryTile(layers, z) {
  const tiles = times(4 ** z, (i) => {
    const [x, y] = [i % 2 ** z, i >> z];
    return [
      `${x}/${y}`,
      layers
        .map((layer) => Buffer.from(cutTile(layer, { z, x, y }).bytes).toString('hex'))
        .join(''),
    ];
  });
  return Object.fromEntries(tiles.filter(([, tile]) => tile));
}

// Multiples of 128 are the edges of tiles, and both ends are 180°.
const unit = fc.oneof(
  fc.integer({ min: 0, max: 409_600 }).map((hundredths) => hundredths / 100),
  fc
    .tuple(fc.integer({ min: 0, max: 32 }), fc.integer({ min: -25, max: 25 }))
    .map(([edge, by]) => Math.min(Math.max(edge * 128 + by / 10, 0), 4096)),
);
const position = fc.tuple(unit, unit);
const anyFeature = fc.oneof(
  position.map(([x, y]) => world.point(x, y)),
  fc.array(position, { minLength: 2, maxLength: 5 }).map((positions) => world.line(positions)),
  fc.array(position, { minLength: 3, maxLength: 9 }).map((ring) => polygon(ring.map(world.at))),
  fc
    .tuple(position, fc.constantFrom(0.01, 1, 700))
    .map(([[x, y], size]) =>
      polygon(world.ring(0, 0, 4096, 4096), world.ring(x * 0.8, y * 0.8, size, size)),
    ),
);

describe('exporting a zoom', () => {
  it('gives the tiles that cutting every one would, byte for byte', async () => {
    const settings = fc.record({
      buffer: fc.constantFrom(0, 64, 1024),
      tolerance: fc.constantFrom(0, 3, 200),
      maxzoom: fc.constantFrom(5, 22),
      clusterMaxzoom: fc.constantFrom(undefined, 14),
    });
    const anyLayer = fc.tuple(fc.array(anyFeature, { minLength: 1, maxLength: 4 }), settings);
    await fc.assert(
      fc.asyncProperty(fc.array(anyLayer, { minLength: 1, maxLength: 2 }), async (given) => {
        const layers = given.map(([features, own], i) => ({
          ...layerOf(features, own),
          name: `layer${i}`,
        }));
        expect(tilesOf(await runsOf(layers, 5))).toEqual(cutEveryTile(layers, 5));
      }),
      { seed: 9, numRuns: 60 },
    );
  });

  it('numbers tiles along the Hilbert curve of PMTiles, and gives them in that order', async () => {
    const points = times(300, (i) => world.point((i * 997) % 4096, (i * 613) % 4096));
    const runs = await runsOf([layerOf(points)], 20);
    const ids = runs.map(({ x, y }) => zxyToTileId(20, x, y) - zxyToTileId(20, 0, 0));
    expect(runs.length).toBeGreaterThanOrEqual(300);
    expect(runs.map(({ index }) => index)).toEqual(ids);
    expect(ids).toEqual(ids.toSorted((a, b) => a - b));
  });

  it('takes the inside of a polygon in large squares, and still finds a tiny hole in it', async () => {
    const layer = layerOf([
      polygon(world.ring(1000, 1000, 2000, 2000), world.ring(2002, 2002, 0.05, 0.05)),
    ]);
    const runs = await runsOf([layer], 10);
    const tiles = tilesOf(runs);
    expect(Object.keys(tiles).length).toBe(502 * 502);
    expect(runs.length).toBeLessThan(8000);
    expect(tiles['500/500']).not.toBe(tiles['400/400']);
    expect(tiles['600/300']).toBe(tiles['400/400']);
  });

  it('copes with more parts than it lists at once', async () => {
    const layers = [layerOf(times(9000, (i) => world.point(2000 + (i % 100) * 3, 900 + i / 30)))];
    expect(tilesOf(await runsOf(layers, 5))).toEqual(cutEveryTile(layers, 5));
  });

  it('keeps to an area, also inside a polygon', async () => {
    const runs = await runsOf([layerOf([world.square(0, 0, 4096)])], 4, [
      boundsToBox([0, 1, 50, 20]),
    ]);
    expect(Object.keys(tilesOf(runs))).toEqual(expect.arrayContaining(['8/7', '9/7', '10/7']));
    expect(Object.keys(tilesOf(runs))).toHaveLength(3);
  });
});

describe('the zoom that data calls for', () => {
  const zoomOf = (z, make) =>
    surveyLayer(layerOf(make(shapesIn({ z, x: 2 ** z / 2, y: 2 ** z / 2 })))).zoom;

  it('rises with the detail of lines and of points', () => {
    const lines = ({ line }) => [line(times(50, (i) => [i * 40, (i % 2) * 20]))];
    const points = ({ point }) => times(400, (i) => point((i % 20) * 50, Math.floor(i / 20) * 50));
    expect([zoomOf(8, lines), zoomOf(15, lines)]).toEqual([8, 15]);
    expect([zoomOf(12, points), zoomOf(16, points)]).toEqual([12, 16]);
  });

  it('places a lone point to within metres', () => {
    expect(zoomOf(1, ({ point }) => [point(7, 7)])).toBe(10);
  });
});

import { PbfWriter } from 'pbf';
import { describe, expect, test } from 'vitest';
import { covers, decodeTile, featuresNear, tileAt, toDegrees } from './tiles.js';

const [POINT, LINE, POLYGON] = [1, 2, 3];
const fold = (delta) => (delta << 1) ^ (delta >> 31);
const moveTo = (...deltas) => [1 | (deltas.length << 2), ...deltas.map(fold)];
const lineTo = (...deltas) => [2 | (deltas.length << 2), ...deltas.map(fold)];
const close = 15;
const square = [...moveTo(0, 0), ...lineTo(2048, 0, 0, 2048, -2048, 0), close];

function tileOf(type, geometry, { tags = [0, 0], version = 2, copies = 1 } = {}) {
  const writer = new PbfWriter();
  const writeFeature = () => {
    writer.writeVarintField(1, 7);
    writer.writePackedVarint(2, tags);
    writer.writeVarintField(3, type);
    writer.writePackedVarint(4, geometry);
  };
  const writeLayer = () => {
    writer.writeVarintField(15, version);
    writer.writeStringField(1, 'layer');
    writer.writeMessage(2, writeFeature, null);
    writer.writeStringField(3, '__proto__');
    writer.writeMessage(4, () => writer.writeSVarintField(6, -5), null);
    writer.writeVarintField(5, 4096);
  };
  for (let copy = 0; copy < copies; copy++) writer.writeMessage(3, writeLayer, null);
  return writer.finish();
}

describe('the tile validator', () => {
  test('decodes a valid tile and finds what lies at a spot', () => {
    const address = tileAt(10, 50, 0);
    const tile = decodeTile(tileOf(POLYGON, square), address);
    expect(tile.features[0].id).toBe(7);
    expect(Object.entries(tile.features[0].properties)).toEqual([['__proto__', -5]]);
    expect([covers(tile, -90, 40), covers(tile, 90, 40)]).toEqual([true, false]);

    const points = decodeTile(tileOf(POINT, moveTo(100, 900)), address);
    expect(featuresNear(points, ...toDegrees(address, [103, 900]))).toHaveLength(1);
    expect(featuresNear(points, ...toDegrees(address, [105, 900]))).toHaveLength(0);
  });

  const ring = (...deltas) => [...moveTo(0, 0), ...lineTo(...deltas), close];
  test.each([
    ['a LineTo of no length', tileOf(LINE, [...moveTo(1, 1), ...lineTo(0, 0)]), /no length/],
    ['a line of one point', tileOf(LINE, moveTo(1, 1)), /command/],
    ['two MoveTos for points', tileOf(POINT, [...moveTo(1, 1), ...moveTo(1, 1)]), /single/],
    ['a missing parameter', tileOf(POINT, moveTo(1, 1).slice(0, 2)), /parameter/],
    ['an open ring', tileOf(POLYGON, square.slice(0, -1)), /command/],
    ['a ring closed twice', tileOf(POLYGON, ring(9, 0, 0, 9, -9, -9)), /first point/],
    ['a flat ring', tileOf(POLYGON, ring(9, 0, 9, 0)), /no area/],
    ['a shell wound as a hole', tileOf(POLYGON, ring(0, 9, 9, 0)), /wound/],
    ['a ring that crosses itself', tileOf(POLYGON, ring(90, 0, -90, 9, 9, 0)), /Self-inter/],
    ['a tag out of range', tileOf(POLYGON, square, { tags: [0, 1] }), /range/],
    ['a repeated key', tileOf(POLYGON, square, { tags: [0, 0, 0, 0] }), /repeats a key/],
    ['version 1', tileOf(POLYGON, square, { version: 1 }), /version/],
    ['two layers of one name', tileOf(POLYGON, square, { copies: 2 }), /same name/],
    ['a tile that is cut off', tileOf(POLYGON, square).slice(0, -1), /past the end/],
  ])('refuses %s', (_, bytes, message) => {
    expect(() => decodeTile(bytes)).toThrow(message);
  });
});

import { describe, expect, it } from 'vitest';
import { cut, layerOf, times } from '../../support/layers.js';

// Every 40th is rare, every 7th is a line, and some lie in the buffer of the world's other edge.
const features = times(4000, (id) => {
  const place = [((id * 37.1) % 360) - 180, ((id * 11.3) % 160) - 80];
  const line = { type: 'LineString', coordinates: [place, [place[0] / 2, place[1]]] };
  const geometry = id % 7 ? { type: 'Point', coordinates: place } : line;
  return { id, properties: { kind: id % 40 }, geometry };
});

const smallTiles = times(32, (index) => ({ z: 5, x: index, y: 8 + (index % 16) }));

describe('a filtered tile', () => {
  it.each([
    ['few', 'kind = 3', (kind) => kind === 3],
    ['most', 'kind <> 3', (kind) => kind !== 3],
    ['none', 'kind = 99', () => false],
  ])('is that of the %s matching features alone, before a sweep and after', (_, filter, keeps) => {
    const layer = layerOf(features);
    const matching = layerOf(features.filter(({ properties }) => keeps(properties.kind)));
    for (const address of [...smallTiles, { z: 0, x: 0, y: 0 }, ...smallTiles]) {
      const bytes = Buffer.from(cut(layer, address, { filter }).bytes);
      expect(bytes.equals(cut(matching, address).bytes), JSON.stringify(address)).toBe(true);
    }
  });
});

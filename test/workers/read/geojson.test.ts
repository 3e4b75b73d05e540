import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { listLayers } from '../../../workers/load/file.js';
import { scanGeoJson } from '../../../workers/read/geojson.js';
import { GeoJsonStream } from '../../../workers/read/json/stream.js';
import { checkUnpackedSize } from '../../../workers/read/limits.js';
import { decodeText } from '../../../workers/read/text.js';
import { collection } from '../../support/geojson.js';
import {
  anyDamage,
  anySplit,
  collect,
  expectResultOrRefusal,
  featureOf,
  fileWith,
  read,
  split,
} from '../../support/read.js';

const json = JSON.stringify;
const point = (x, y, properties = {}) => featureOf('Point', [x, y], properties);
async function parse(text) {
  const { sink } = await scanGeoJson(Buffer.from(text), () => {
    const [features, places] = [[], []];
    return {
      features,
      placeOf: (index) => places[index](),
      take(batch) {
        features.push(...batch.features);
        places.push(...batch.features.map((_, index) => () => batch.placeOf(index)));
      },
    };
  });
  return sink;
}
const BRITISH = { type: 'name', properties: { name: 'urn:ogc:def:crs:EPSG::27700' } };

// Values that look like the gap between two features, or like a collection.
const anyValue = fc.oneof(
  fc.string({ unit: 'grapheme' }),
  fc.constantFrom('},{', '}\n{', '\\', '"features":[', [{ a: 1 }, { b: 2 }], { features: [{}] }),
  fc.integer(),
);
const anyFeatures = fc.array(
  fc
    .tuple(
      fc.integer({ min: -180, max: 180 }),
      fc.dictionary(fc.string(), anyValue, { maxKeys: 3 }),
    )
    .map(([x, properties]) => point(x, 1, properties)),
  { minLength: 1, maxLength: 20, size: 'max' },
);
const LAYOUTS = [
  (features) => json(collection(features)),
  (features) =>
    `\uFEFF${json({ features, type: 'FeatureCollection', bbox: [0, 0, 1, 1] }, null, 2).replaceAll('\n', '\r\n')}`,
  (features) => json(features),
  (features) => features.map((one) => json(one)).join('\n'),
  (features) => features.map((one) => `\x1e${json(one, null, 1)}\n`).join(''),
  (features) => features.map((one) => json(collection([one]))).join('\n'),
];

describe('the GeoJSON stream', () => {
  const streamOf = (bytes, lengths, runLength) => ({
    batches: () => new GeoJsonStream(decodeText(split(bytes, lengths)), runLength).batches(),
  });

  it('gives the same features in every layout, however the bytes are split', () =>
    fc.assert(
      fc.asyncProperty(
        anyFeatures,
        fc.constantFrom(...LAYOUTS),
        anySplit,
        fc.integer({ min: 1, max: 400 }),
        async (features, layout, lengths, runLength) => {
          const result = await collect(streamOf(Buffer.from(layout(features)), lengths, runLength));
          expect(json(result.features)).toBe(json(features));
        },
      ),
      { seed: 1, numRuns: 400 },
    ));

  it('meets damage with a clear error', () => {
    const features = [1, 2, 3, 4].map((x) => point(x, 2, { name: 'é', list: [{}, {}] }));
    const damaged = fc.oneof(...LAYOUTS.map((layout) => anyDamage(Buffer.from(layout(features)))));
    return fc.assert(
      fc.asyncProperty(damaged, anySplit, (bytes, lengths) =>
        expectResultOrRefusal(() => collect(streamOf(bytes, lengths, 50))),
      ),
      { seed: 2, numRuns: 1000 },
    );
  });

  it('refuses a collection that is cut off anywhere', async () => {
    const text = json({ ...collection([point(1, 2, { a: null }), point(3, 4)]), name: 'x' });
    for (let length = 1; length < text.length; length++) {
      await expect(parse(text.slice(0, length)), text.slice(0, length)).rejects.toThrow(/cut off/);
    }
  });

  it('names the line of each feature, and of a fault, far into a file', async () => {
    const lines = Array.from({ length: 6000 }, () => json(point(1, 2)));
    const body = await parse(`{"features":[\n${lines.join(',\n')}]}`);
    expect([0, 4321].map((index) => body.placeOf(index))).toEqual(['line 2', 'line 4323']);
    lines[5000] = lines[5000].replace('[1,2]', '[1,oops]');
    await expect(parse(lines.join('\n'))).rejects.toThrow(/line 5001: not valid JSON near .*oops/);
  });

  it('keeps the digits of integers past 2^53, and reads NaN as null', async () => {
    const text =
      '{"type":"Feature","id":18446744073709551615,"geometry":null,"properties":{"a":-9007199254740993,"b":[1e20,9007199254740991,12345678901234567.5],"c":NaN,"d":":NaN, 9007199254740993,"}}';
    const { features } = await parse(`${text}\n`.repeat(500));
    for (const { id, properties } of [features[0], features[100]]) {
      expect(id).toBe('18446744073709551615');
      expect(properties).toEqual({
        a: '-9007199254740993',
        b: [1e20, 9007199254740991, 12345678901234568],
        c: null,
        d: ':NaN, 9007199254740993,',
      });
    }
  });

  it.each([
    ['before the features', collection([point(412000, 142000)], { crs: BRITISH })],
    ['after the features', { ...collection([point(412000, 142000)]), crs: BRITISH }],
    ['in a feature', { ...point(412000, 142000), crs: BRITISH }],
    ['in a geometry', { type: 'Point', crs: BRITISH, coordinates: [412000, 142000] }],
  ])('honours a crs member %s', async (_, value) => {
    const { features } = await parse(json(value));
    expect(features.map(({ geometry }) => geometry.coordinates)).toEqual([
      [expect.closeTo(-1.8297168, 5), expect.closeTo(51.1771118, 5)],
    ]);
  });

  it('refuses nesting past the limit', async () => {
    for (const depth of [150, 100_000]) {
      const text = `{"type":"Feature","properties":{"a":${'['.repeat(depth)}${']'.repeat(depth)}}}`;
      await expect(parse(text)).rejects.toThrow(/nested more than 100 deep/);
    }
  });

  it('refuses a feature past the limit without reading on', async () => {
    async function* endless() {
      yield '{"features":[{"type":"Feature","properties":{"a":"';
      for (const piece = 'x'.repeat(2 ** 24); ;) yield piece;
    }
    await expect(collect(new GeoJsonStream(endless()))).rejects.toThrow(
      /line 1: one feature is larger than 256 MiB/,
    );
  });
});

describe('a GeoJSON file', () => {
  it('may be gzipped, and is refused if that is cut off', async () => {
    const packed = gzipSync(json(point(1, 2)));
    expect((await read(fileWith('A.GeoJSON.GZ', packed))).features).toEqual([point(1, 2)]);
    await expect(read(fileWith('a.geojson.gz', packed.subarray(0, -4)))).rejects.toThrow(
      /a\.geojson\.gz: .*cut off/,
    );
  });

  it('may unpack to any size, but not out of all proportion', () => {
    expect(() => checkUnpackedSize(50e9, 1e9)).not.toThrow();
    expect(() => checkUnpackedSize(1e9, 1e6)).toThrow(/more than 500 times its size/);
  });

  it('is told from other JSON by its outermost members', async () => {
    const layersOf = (content) => listLayers({ input: fileWith('a.json', content) });
    expect(await layersOf({ features: [point(1, 2)] })).toEqual(['a']);
    expect(await layersOf([point(1, 2)])).toEqual(['a']);
    expect(await layersOf('{"type":"FeatureCol')).toEqual(['a']);
    expect(await layersOf({ name: 'x', type: 'module', features: ['fast'] })).toEqual([]);
    expect(await layersOf({ sources: { a: { data: collection([point(1, 2)]) } } })).toEqual([]);
    expect(await layersOf([1, 2])).toEqual([]);
  });

  it('says so if it is missing or empty', async () => {
    await expect(read('nowhere.geojson')).rejects.toThrow('nowhere.geojson: there is no such file');
    await expect(read(fileWith('a.geojson', ' '))).rejects.toThrow(/it is empty/);
  });
});

it.each([
  '{"type":"Feature","features":[],"geometry":{"type":"Point","coordinates":[1,2]}}',
  '{"geometry":{"type":"Point","coordinates":[1,2]},"features":[],"type":"Feature"}',
])('refuses a Feature that would pass for a collection: %s', async (text) => {
  await expect(parse(text)).rejects.toThrow(/may not have a "features" member/);
});

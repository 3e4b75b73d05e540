import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import Database from 'libsql';
import { describe, expect, it } from 'vitest';
import { DEFAULT_TILE_SETTINGS } from '../../../workers/common/layer.js';
import { toValue } from '../../../workers/common/values.js';
import { listLayers, loadFile } from '../../../workers/load/file.js';
import { ByteWindow } from '../../../workers/read/bytes.js';
import { readFeatures } from '../../../workers/read/flatgeobuf.js';
import { parseWkt } from '../../../workers/read/geometry/wkt.js';
import { openShapefile } from '../../../workers/read/shapefile/layer.js';
import { collection } from '../../support/geojson.js';
import { cut } from '../../support/layers.js';
import { findProgram } from '../../support/programs.js';
import {
  anyDamage,
  anySplit,
  collect,
  convert,
  expectResultOrRefusal,
  featureOf,
  fileWith,
  read,
  split,
} from '../../support/read.js';
import { covers, tileAt, toDegrees } from '../../support/tiles.js';

const ogr2ogr = findProgram('ogr2ogr', 'apt-get install gdal-bin');
const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
const valuesOf = ({ properties }) =>
  Object.fromEntries(Object.entries(properties).map(([key, value]) => [key, toValue(value)]));

const VALUES = {
  name: 'Müller €',
  big: '9007199254740993',
  price: 12.35,
  ratio: 0.1,
  open: true,
  day: '2024-02-29',
  seen: '2024-02-29T12:30:45.123Z',
  tags: '{"a":[1,2]}',
};
const PLAIN_VALUES = { name: 'plain', big: -7, open: false, tags: '[]' };

async function layerIn(input, options = {}) {
  const { snapshot } = await loadFile({ input, build: {}, ...options });
  return { name: 'layer', settings: DEFAULT_TILE_SETTINGS, snapshots: [snapshot], version: 0 };
}

/** Made-up shapes within the zoom 11 tile of a place. */
function shapesAt(place, kind) {
  const [lon, lat] = toDegrees(tileAt(...place, 11), [1000, 3500]);
  const at = (x, y) => [lon + x / 997, lat + y / 1009];
  const ring = (x, y, side) => [
    at(x, y),
    at(x + side, y),
    at(x + side, y + side),
    at(x, y + side),
    at(x, y),
  ];
  const shapes = {
    point: [
      ['Point', at(1, 2)],
      ['Point', at(5, 3)],
    ],
    line: [
      ['LineString', [at(0, 0), at(3, 5), at(6, 1)]],
      [
        'MultiLineString',
        [
          [at(1, 7), at(2, 9)],
          [at(4, 7), at(8, 8)],
        ],
      ],
    ],
    polygon: [
      ['Polygon', [ring(0, 0, 5), ring(1, 1, 2)]],
      ['MultiPolygon', [[ring(6, 0, 1)], [ring(6, 3, 4), ring(7, 4, 1)]]],
    ],
  }[kind];
  return collection(
    shapes.map(([type, coordinates], i) =>
      featureOf(type, coordinates, { name: `Żółć ${i}`, rank: i, share: i + 0.25 }),
    ),
  );
}

/** What a tile shows, whatever the order of features and of a ring's points. Ids differ by format. */
function shown(layer, place) {
  const { features } = cut(layer, tileAt(...place, 11));
  return features
    .map(({ type, properties, paths }) => ({
      type,
      properties,
      points: paths
        .map((path) => [...new Map(path.map((one) => [String(one), one])).values()])
        .flat(),
    }))
    .sort((a, b) => a.properties.rank - b.properties.rank);
}

function expectSameTile(layer, reference, place) {
  const [actual, expected] = [shown(layer, place), shown(reference, place)];
  const outline = ({ points, ...rest }) => ({ ...rest, count: points.length });
  expect(expected).toHaveLength(2);
  expect(actual.map(outline)).toEqual(expected.map(outline));
  expected.forEach(({ points }, i) => {
    for (const [x, y] of points) {
      // A unit is 3 to 5 m here, and PROJ may choose another of a datum's shifts than we do.
      expect(Math.min(...actual[i].points.map(([u, v]) => Math.hypot(u - x, v - y)))).toBeLessThan(
        1.5,
      );
    }
  });
}

describe.skipIf(!ogr2ogr)('files that GDAL writes', () => {
  const FORMATS = [
    ['a.geojson'],
    ['a.shp', '-lco', 'ENCODING=UTF-8'],
    ['a.shp.zip', '-lco', 'ENCODING=CP1250'],
    ['a.gpkg'],
    ['a.fgb'],
    ['a.csv', '-lco', 'GEOMETRY=AS_WKT', '-lco', 'SEPARATOR=SEMICOLON'],
  ];
  const PLACES = [
    [4326, [2.3, 48.8], 'polygon'],
    [3857, [139.7, 35.6], 'line'],
    [27700, [-1.8, 51.2], 'polygon'],
    [2263, [-73.9, 40.7], 'point'],
    [31467, [9.1, 50.1], 'line'],
    [7855, [145.1, -37.8], 'point'],
  ];

  it.each(PLACES)(
    'in EPSG:%i give the tiles of the GeoJSON, in every format',
    async (code, place, kind) => {
      const source = fileWith('source.geojson', shapesAt(place, kind));
      const reference = await layerIn(source);
      for (const [name, ...args] of code === 4326
        ? [...FORMATS, ['a.geojsonl'], ['a.geojsons']]
        : FORMATS) {
        const file = convert(ogr2ogr, source, name, '-t_srs', `EPSG:${code}`, ...args);
        expectSameTile(
          await layerIn(file, name === 'a.csv' ? { crs: `EPSG:${code}` } : {}),
          reference,
          place,
        );
      }
    },
  );

  it.each([
    [28992, [5.1, 52.1]],
    [2056, [8.5, 47.3]],
    [3994, [174.7, -41.3]],
    [2053, [28.9, -26.1]],
    [4807, [2.3, 48.8]],
    [27572, [2.3, 48.8]],
    [3031, [30.1, -70.1]],
  ])('in EPSG:%i are placed by a .prj alone', async (code, place) => {
    const source = fileWith('source.geojson', shapesAt(place, 'point'));
    const file = convert(
      ogr2ogr,
      source,
      'a.shp',
      '-t_srs',
      `EPSG:${code}`,
      '-lco',
      'ENCODING=UTF-8',
    );
    expectSameTile(await layerIn(file), await layerIn(source), place);
  });

  const convertValues = (name, ...args) =>
    convert(ogr2ogr, fixture('values.csv'), name, '-oo', 'KEEP_GEOM_COLUMNS=NO', ...args);

  it.each([['a.gpkg'], ['a.fgb', '-lco', 'SPATIAL_INDEX=NO']])(
    'keep their values in %s',
    async (name, ...args) => {
      const { features } = await read(convertValues(name, ...args));
      // FlatGeobuf has no type for a date alone.
      expect(features.map(valuesOf)).toEqual([
        { ...VALUES, day: expect.stringMatching(/^2024-02-29(T00:00:00)?$/) },
        PLAIN_VALUES,
      ]);
    },
  );

  it('keep their values in a Shapefile, by its .cpg or its language driver', async () => {
    const { name, big, price, day } = VALUES;
    const stated = await read(convertValues('a.shp', '-lco', 'ENCODING=CP1252'));
    expect(stated.features[0].properties).toMatchObject({ name, big, price, day });
    expect(Object.keys(stated.features[1].properties)).toEqual(['name', 'big', 'open', 'tags']);
    expect((await read(convertValues('a.shp'))).features[0].properties.name).toMatch(/^Müller/);
  });

  it('are refused if a .dbf is not in the encoding that it seems to be', async () => {
    const file = convertValues('a.shp', '-lco', 'ENCODING=CP1252');
    rmSync(file.replace(/shp$/, 'cpg'));
    await expect(read(file)).rejects.toThrow(/not valid UTF-8.*--encoding/);
    expect((await read(file, { encoding: 'cp1252' })).features[0].properties.name).toBe(
      VALUES.name,
    );
    writeFileSync(file.replace(/shp$/, 'cpg'), 'UTF-8');
    await expect(read(file)).rejects.toThrow(/not valid UTF-8.*the \.cpg file/);
  });

  it("follow a Shapefile's index and its marks of deletion", async () => {
    const file = convert(
      ogr2ogr,
      fileWith('a.geojson', collection([1, 2, 3].map((n) => featureOf('Point', [n, 0], { n })))),
      'a.shp',
    );
    const [shx, dbf] = ['shx', 'dbf'].map((ending) => file.replace(/shp$/, ending));
    const [index, table] = [readFileSync(shx), readFileSync(dbf)];
    writeFileSync(
      shx,
      Buffer.concat(
        [
          [0, 100],
          [116, 124],
          [108, 116],
          [100, 108],
        ].map((range) => index.subarray(...range)),
      ),
    );
    table[table.readUInt16LE(8) + table.readUInt16LE(10)] = '*'.charCodeAt(0);
    writeFileSync(dbf, table);
    const { features } = await read(file);
    expect(
      features.map(({ geometry, properties }) => [geometry.coordinates[0], properties.n]),
    ).toEqual([
      [3, 1],
      [1, 3],
    ]);
  });

  it.each(['a.gpkg', 'a.fgb'])('have their curves turned into segments in %s', async (name) => {
    const shapes = [
      'CURVEPOLYGON(COMPOUNDCURVE(CIRCULARSTRING(0 0,1 1,2 0),(2 0,0 0)))',
      'MULTICURVE((0 0,1 1),CIRCULARSTRING(4 0,5 1,6 0))',
      'TIN Z(((0 0 1,1 0 1,1 1 1,0 0 1)),((0 0 1,1 1 1,0 1 1,0 0 1)))',
    ];
    const source = fileWith('a.csv', `WKT,n\n${shapes.map((wkt) => `"${wkt}",1\n`).join('')}`);
    const { features } = await read(convert(ogr2ogr, source, name, '-lco', 'SPATIAL_INDEX=NO'));
    expect(features.map(({ geometry }) => geometry)).toEqual(shapes.map((wkt) => parseWkt(wkt)));
    expect(features[0].geometry.coordinates[0]).toHaveLength(182);
  });

  it('show edits in the log of a GeoPackage, and get no log from being read', async () => {
    const file = convertValues(
      'a.gpkg',
      '-lco',
      'SPATIAL_INDEX=NO',
      '--config',
      'OGR_SQLITE_JOURNAL',
      'WAL',
    );
    await read(file);
    expect(readdirSync(dirname(file))).toEqual(['a.gpkg']);
    const editor = new Database(file);
    editor.exec(`PRAGMA journal_mode = WAL; UPDATE "values" SET name = 'edited'`);
    expect((await read(file)).features.map(({ id, properties }) => [id, properties.name])).toEqual([
      [1n, 'edited'],
      [2n, 'edited'],
    ]);
    editor.exec(`UPDATE "values" SET name = CAST(x'e9' AS TEXT)`);
    await expect(read(file)).rejects.toThrow(/not valid UTF-8/);
    editor.close();
  });

  it.each(['a.gpkg', 'a.shp.zip'])('list the layers of %s, and ask for one', async (name) => {
    const source = dirname(convertValues('north.shp'));
    for (const file of readdirSync(source))
      writeFileSync(
        `${source}/${file.replace('north', 'south')}`,
        readFileSync(`${source}/${file}`),
      );
    const input = convert(ogr2ogr, source, name);
    expect(await listLayers({ input })).toEqual(['north', 'south']);
    await expect(read(input)).rejects.toThrow(/set "table" to one of: north, south/);
    expect((await read(input, { table: 'south' })).features).toHaveLength(2);
  });

  it('give the same features however they are split', async () => {
    const source = fileWith('source.geojson', shapesAt([1, 2], 'polygon'));
    const [shp, fgb] = [
      convert(ogr2ogr, source, 'a.shp', '-lco', 'ENCODING=UTF-8'),
      convert(ogr2ogr, source, 'a.fgb'),
    ];
    const [shapes, flat] = [await read(shp), await read(fgb)];
    await fc.assert(
      fc.asyncProperty(anySplit, async (lengths) => {
        const chunksOf = (path) => split(readFileSync(path), lengths);
        const parts = ['shp', 'shx', 'dbf', 'cpg'].map((ending) => [
          ending,
          () => chunksOf(shp.replace(/shp$/, ending)),
        ]);
        expect(
          (await collect(await openShapefile(Object.fromEntries(parts), {}))).features,
        ).toEqual(shapes.features);
        expect(
          (await collect({ batches: () => readFeatures(new ByteWindow(chunksOf(fgb))) })).features,
        ).toEqual(flat.features);
      }),
      { seed: 1, numRuns: 50 },
    );
  });

  it.each([
    ['a.shp', 'shp'],
    ['a.shp', 'shx'],
    ['a.shp', 'dbf'],
    ['a.shp', 'prj'],
    ['a.shp.zip', 'zip'],
    ['a.fgb', 'fgb'],
    ['a.gpkg', 'gpkg'],
  ])('meet damage with a clear error: %s, in its .%s', async (name, ending) => {
    const input = convert(
      ogr2ogr,
      fileWith('a.geojson', shapesAt([9, 50], 'polygon')),
      name,
      '-t_srs',
      'EPSG:25832',
    );
    const part = input.replace(/\w+$/, ending);
    const sound = readFileSync(part);
    await expectToWithstand(input, part, sound);
    writeFileSync(part, sound.subarray(0, sound.length - 12));
    if (ending !== 'gpkg') await expect(read(input)).rejects.toThrow(/cut off|CRS/);
  });
});

function expectToWithstand(input, part, sound) {
  return fc.assert(
    fc.asyncProperty(anyDamage(sound), (bytes) => {
      writeFileSync(part, bytes);
      return expectResultOrRefusal(() => loadFile({ input, build: {} }));
    }),
    { seed: 2, numRuns: 60 },
  );
}

it.runIf(ogr2ogr)('reads each of hundreds of columns in a GeoPackage', async () => {
  const entries = Array.from({ length: 330 }, (_, i) => [`c${i}`, i % 7 ? `text ${i}` : i]);
  const source = fileWith('a.geojson', featureOf('Point', [1, 2], Object.fromEntries(entries)));
  const { features } = await read(convert(ogr2ogr, source, 'a.gpkg'));
  expect(Object.entries(valuesOf(features[0]))).toEqual(entries);
});

it.runIf(ogr2ogr)("places a table by its .prj, but not by a Shapefile's", async () => {
  const source = fileWith('a.geojson', featureOf('Point', [139.7, 35.7], { name: 'a' }));
  const args = ['-t_srs', 'EPSG:4301', '-lco', 'GEOMETRY=AS_WKT', '-lco', 'CREATE_CSVT=YES'];
  const table = convert(ogr2ogr, source, 'a.csv', ...args);
  const longitude = async () => (await read(table)).features[0].geometry.coordinates[0];
  expect(await longitude()).toBeCloseTo(139.7, 3);
  writeFileSync(table.replace(/csv$/, 'shp'), '');
  expect(await longitude()).toBeCloseTo(139.7032, 3);
});

describe('GeoParquet', () => {
  it.each(['wkb', 'swiss', 'arrow', 'types'])(
    'in %s.parquet has the shapes and values of its source',
    async (name) => {
      const [{ features }, source] = [
        await read(fixture(`${name}.parquet`)),
        await read(fixture('values.csv')),
      ];
      expect(features.map(valuesOf)).toEqual([VALUES, PLAIN_VALUES]);
      const near = (value) => (Array.isArray(value) ? value.map(near) : expect.closeTo(value, 6));
      expect(features.map(({ geometry }) => geometry)).toEqual(
        source.features.map(({ geometry }) => ({
          type: 'Polygon',
          coordinates: near(geometry.coordinates),
        })),
      );
    },
  );

  it('keeps decimals, 64-bit integers and times exact, at any depth', async () => {
    const { features } = await read(fixture('columns.parquet'));
    expect(valuesOf(features[0])).toEqual({
      count: '18446744073709551615',
      wide: '-12345678901234567890123',
      round: '9007199254740993',
      price: -0.07,
      day: '1899-12-31',
      local: '1969-12-31T23:59:59.123456',
      clock: '07:30:00',
      ids: '["9007199254740993",null,-1]',
      ratios: '[0.1]',
      names: '{"de":"Zürich"}',
      sale: JSON.stringify({
        price: 19.99,
        ref: '12345678901234567890123',
        day: '2024-02-29',
        at: '2024-02-29T12:00:00.000',
        clock: '07:30:00',
      }),
    });
  });

  it('meets damage with a clear error', () => {
    const input = fileWith('a.parquet', '');
    return expectToWithstand(input, input, readFileSync(fixture('wkb.parquet')));
  });
});

describe('TopoJSON', () => {
  it('draws Russia, Fiji and Antarctica without streaks', async () => {
    const layer = await layerIn('node_modules/world-atlas/countries-50m.json', {
      table: 'countries',
    });
    const isLand =
      (zoom) =>
      ([lon, lat]) =>
        covers(cut(layer, tileAt(lon, lat, zoom)), lon, lat);
    const land = [
      [100, 65],
      [175, 66],
      [-176, 67],
      [178, -17.8],
      [179.3, -16.6],
      [0, -80],
      [-170, -85],
      [120, -75],
    ];
    const sea = [
      [0, 66],
      [0, 69],
      [-10, 71.2],
      [-20, -16.5],
      [80, -16.2],
      [0, -60],
      [-175, -75],
      [-150, 71.3],
    ];
    for (const zoom of [1, 5]) {
      expect(land.filter(isLand(zoom))).toEqual(land);
      expect(sea.filter(isLand(zoom))).toEqual([]);
    }
  });

  it('meets damage with a clear error', () => {
    const geometries = [
      { type: 'Polygon', arcs: [[0, -2]], id: 1 },
      { type: 'MultiPoint', coordinates: [[1, 2]] },
    ];
    const topology = {
      type: 'Topology',
      transform: { scale: [1, 1], translate: [0, 0] },
      objects: { a: { type: 'GeometryCollection', geometries } },
      arcs: [
        [
          [0, 0],
          [1, 0],
          [0, 1],
        ],
        [
          [0, 0],
          [1, 1],
        ],
      ],
    };
    const input = fileWith('a.topojson', '');
    return expectToWithstand(input, input, Buffer.from(JSON.stringify(topology)));
  });
});

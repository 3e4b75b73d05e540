import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { openTable } from '../../../workers/read/csv/index.js';
import { anyDamage, anySplit, collect, expectResultOrRefusal, split } from '../../support/read.js';

async function readTable(text, options = {}, lengths = [65536]) {
  return collect(await openTable(() => split(Buffer.from(text), lengths), options), options);
}

/** Each row as [x, y, properties]. */
async function rowsOf(text, options = {}) {
  const { features } = await readTable(text, options);
  return features.map(({ geometry, properties }) => [...(geometry?.coordinates ?? []), properties]);
}

describe('a table', () => {
  it('gives the same features with any delimiter and line ending, however it is split', () => {
    const anyNote = fc
      .string({ unit: fc.constantFrom(...'a"é北,;\t|\n ') })
      .map((text) => `<${text}>`);
    const anyRows = fc.array(fc.tuple(fc.integer({ min: -90, max: 90 }), anyNote), {
      minLength: 1,
    });
    return fc.assert(
      fc.asyncProperty(
        anyRows,
        fc.constantFrom(...',;\t|'),
        fc.constantFrom('\n', '\r\n', '\r'),
        anySplit,
        async (rows, delimiter, ending, lengths) => {
          const cells = rows.map(([y, note]) => [`"${note.replaceAll('"', '""')}"`, y, 7]);
          const text = [['note', 'lat', 'lon'], ...cells]
            .map((row) => row.join(delimiter))
            .join('\n');
          const { features } = await readTable(text.replaceAll('\n', ending), {}, lengths);
          expect(features).toEqual(
            rows.map(([y, note]) => ({
              properties: { note },
              geometry: { type: 'Point', coordinates: [7, y] },
            })),
          );
        },
      ),
      { seed: 1, numRuns: 200 },
    );
  });

  it('meets damage with a clear error', () => {
    const tables = [
      'name;lat;lon\n"a;b";1,5;2\nc;3;4\n',
      'WKT,n\n"POLYGON((0 0,1 0,1 1,0 0))",1\nPOINT(1 2),2\n',
    ];
    const damaged = fc.oneof(...tables.map((text) => anyDamage(Buffer.from(text))));
    return fc.assert(
      fc.asyncProperty(damaged, (bytes) =>
        expectResultOrRefusal(() => readTable(bytes, { encoding: 'latin1' })),
      ),
      { seed: 2, numRuns: 500 },
    );
  });

  it('counts lines through quoted line breaks and long cells, and types a column by its last cell', async () => {
    const long = 'x'.repeat(100_000);
    const { features, placeOf } = await readTable(
      `Title\n\nlon,lat,code,note\n${'1,2,3,"a\nb"\n'.repeat(9000)}1,2,3,${long}\n\n1,2,03,`,
    );
    expect(features).toHaveLength(9002);
    expect([features[0].properties.code, features[9000].properties.note]).toEqual(['3', long]);
    expect([8999, 9000, 9001].map(placeOf)).toEqual(['line 18002', 'line 18004', 'line 18006']);
  });

  it.each([
    'Longitude (°E),Latitude (°N)',
    'decimalLongitude,decimalLatitude',
    'stop_lon,stop_lat',
    'POINT_X,POINT_Y',
    'Längengrad,Breitengrad',
  ])('finds its coordinates under %s', async (header) => {
    expect(await rowsOf(`${header},long_name\n1,2,a`)).toEqual([[1, 2, { long_name: 'a' }]]);
  });

  it('asks which of two pairs is meant, and takes the answer', async () => {
    const text = 'from_lon,from_lat,to_lon,to_lat\n1,2,3,4';
    await expect(rowsOf(text)).rejects.toThrow(
      /"from_lon" and "from_lat", or "to_lon".*"x" and "y"/,
    );
    expect(await rowsOf(text, { x: 'TO LON', y: 'to_lat' })).toEqual([
      [3, 4, { from_lon: 1, from_lat: 2 }],
    ]);
  });

  it('prefers eastings to longitudes if the CRS is projected', async () => {
    const [[x, y]] = await rowsOf('lon,lat,easting,northing\n0,0,"412,000","142,000"', {
      crs: '27700',
    });
    expect([x, y]).toEqual([expect.closeTo(-1.8297, 3), expect.closeTo(51.1771, 3)]);
  });

  it('reads degrees, minutes and seconds', async () => {
    expect(await rowsOf(`lat;lon\n12°30′36″S;W 7,25°`)).toEqual([[-7.25, -12.51, {}]]);
  });

  it('reads the negative numbers of accountants, and full-width digits', async () => {
    expect(await rowsOf('lon,lat,n\n(1.5),2.5-,3\n１．５,２,４')).toEqual([
      [-1.5, -2.5, { n: 3 }],
      [1.5, 2, { n: 4 }],
    ]);
  });

  it('makes no point of a row that adds the coordinates up, but one of a place called Total', async () => {
    const rows = await rowsOf('name,lon,lat\nA,1.1,2\nB,2.2,3\nTotal,1,1\nTotal,4.3,6');
    expect(rows.slice(2)).toEqual([[1, 1, { name: 'Total' }], [{ name: 'Total' }]]);
  });

  it('reads EWKT and hexadecimal WKB', async () => {
    const rows = await rowsOf(
      'geom\nSRID=3857;POINT(111319.49 0)\n0101000020E6100000000000000000F03F0000000000000040',
    );
    expect(rows).toEqual([
      [expect.closeTo(1), expect.closeTo(0), {}],
      [1, 2, {}],
    ]);
  });

  it.each([
    [',', '1.5', ['"1,234"', '"1,234,567.5"'], [1234, 1234567.5]],
    [';', '1,5', ['1.234', '12'], [1234, 12]],
    [';', '1,5', ['1,234', '−2'], [1.234, -2]],
    [';', '1.5', ['1,25', '2'], [1.25, 2]],
    [',', '1.5', ['"1,2"', '3'], ['1,2', '3']],
    [',', '1.5', ['+4930123', '5'], ['+4930123', '5']],
    [',', '1.5', ['9007199254740993', '1.2E+05'], ['9007199254740993', 120000]],
  ])('with "%s" and the longitude %s reads %j as %j', async (delimiter, lon, cells, values) => {
    const text = [['lon', 'lat', 'v'], ...cells.map((cell) => [lon, 2, cell])]
      .map((row) => row.join(delimiter))
      .join('\n');
    expect((await rowsOf(text)).map((row) => row[2].v)).toEqual(values);
  });

  it('keeps as text, with a note, what may have decimals or thousands', async () => {
    const { features, notes } = await readTable('lon;lat;v\n1;2;1,234');
    expect(features[0].properties).toEqual({ v: '1,234' });
    expect(notes).toEqual([expect.stringMatching(/^line 2: "1,234" in "v" may have/)]);
  });

  it('lets no footer turn a column into text, and no column overwrite another', async () => {
    const rows = await rowsOf('lon,lat,n,n,__proto__\n1,2,3,4,5\n,,Total,,');
    expect(JSON.stringify(rows[0])).toBe('[1,2,{"n":3,"n_2":4,"__proto__":5}]');
  });

  it('keeps the euro sign of Windows text', async () => {
    const bytes = Buffer.from('lon,lat,fee\n1,2,5 \x80', 'latin1');
    expect(await rowsOf(bytes, { encoding: 'windows-1252' })).toEqual([[1, 2, { fee: '5 €' }]]);
  });

  it.each([
    ['name,lon,lat\nA,1,2\nB, 3,4,5', /^line 3: the row has 4 cells and the header 3/],
    ['lon,lat,name\n1,2,a\n1,2,"b\n3,4,c', /^line 3: a quoted cell is never closed/],
    ['WKT\n"LINESTRING(1 2,3"', /^line 2: the WKT is cut off/],
    ['lon,lat\nnorth,east', /^line 2: neither this row nor any other has coordinates/],
  ])('refuses %j', (text, message) => expect(rowsOf(text)).rejects.toThrow(message));
});

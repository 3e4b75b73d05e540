import { describe, expect, it, vi } from 'vitest';
import { parseFilter } from '../../../workers/common/filter/parse.js';
import { fileKindOf, isDataFile, isSideFileOf } from '../../../workers/common/formats.js';
import { createProgress, readProgress } from '../../../workers/common/progress.js';
import { loadFile } from '../../../workers/load/file.js';
import { MemoryGuard } from '../../../workers/load/memory.js';
import { collection } from '../../support/geojson.js';
import { featureOf, fileWith } from '../../support/read.js';

const TABLE = 'name,use,blank,lon,lat\nA,farm,,1,2\nB,military,,3,4\nC,farm,,,\n\nD,farm,,n/a,5\n';
const load = (settings = {}, text = TABLE) =>
  loadFile({ input: fileWith('a.csv', text), build: {}, ...settings });

describe('loading a file', () => {
  it('counts skipped rows, names the first, and reports its progress', async () => {
    const progress = createProgress();
    const { summary, notes } = await load({ progress });
    expect(summary.featureCount).toBe(2);
    expect(notes).toEqual(['skipped 2 features with no geometry, the first at line 4']);
    expect(readProgress(progress)).toEqual({ fraction: 1, features: 4 });
  });

  it('leaves nothing in the snapshot of what the filter and the fields keep back', async () => {
    const { snapshot, summary } = await load({
      filter: parseFilter("use <> 'military'"),
      build: { fields: ['name', 'blank'] },
    });
    expect(summary).toMatchObject({ featureCount: 1, fields: [{ name: 'name' }] });
    expect(Buffer.from(snapshot.buffer).toString('latin1')).not.toMatch(/military|farm/);
  });

  it.each([
    ['fields', { build: { fields: ['name', 'USE'] } }],
    ['id', { build: { id: 'USE' } }],
    ['priority', { build: { priority: 'USE' } }],
    ['filter', { filter: parseFilter('USE IS NULL') }],
  ])('refuses a name in "%s" that the data does not have', (setting, settings) =>
    expect(load(settings)).rejects.toThrow(
      `in the setting "${setting}", there is no field "USE"; did you mean use?`,
    ),
  );

  it('gives the same hash for the same data, and another for any change', async () => {
    const [first, again, changed] = await Promise.all([
      load(),
      load(),
      load({}, TABLE.replace('A,', 'a,')),
    ]);
    expect(again.hash).toBe(first.hash);
    expect(changed.hash).not.toBe(first.hash);
  });

  it('names the file and the line of metres, unless a CRS follows them', async () => {
    const features = Array.from({ length: 2000 }, (_, i) =>
      featureOf('Point', [i < 1 ? 0 : 111319.49, 0]),
    );
    const loadWith = (members) =>
      loadFile({
        input: fileWith(
          'a.geojson',
          JSON.stringify({ ...collection(features), ...members }).replaceAll('},{', '},\n{'),
        ),
        build: {},
      });
    await expect(loadWith({})).rejects.toThrow(/a\.geojson: line 2: .*--crs/);
    const { summary } = await loadWith({ crs: { type: 'EPSG', properties: { code: 3857 } } });
    expect(summary).toMatchObject({ featureCount: 2000, bounds: [0, 0, expect.closeTo(1), 0] });
  });

  it('is given up once the layer could not be finished in the memory that is left', () => {
    const clock = vi.spyOn(performance, 'now').mockReturnValue(0);
    const guard = new MemoryGuard(() => 200e6);
    clock.mockReturnValue(1000);
    guard.check();
    const held = new Uint8Array(400e6).fill(1);
    clock.mockReturnValue(2000);
    expect(() => guard.check(), `with ${held.length} bytes`).toThrow(/does not fit in memory/);
    clock.mockRestore();
  });
});

describe("a file's name", () => {
  it('gives its format and its stem in any case', () => {
    expect(fileKindOf('dir/My.Roads.GeoJSON.gz')).toMatchObject({
      format: 'geojson',
      stem: 'My.Roads',
      gzipped: true,
    });
    expect(fileKindOf('https://example.org/a%20b.shp.zip?x=1.csv')).toMatchObject({
      format: 'zip',
      stem: 'a b',
    });
  });

  it('tells data from side files and from the rest', () => {
    expect(
      ['a.shp', 'a.dbf', '._a.shp', '~$a.csv', 'a.gpkg-wal', 'a.txt'].filter(isDataFile),
    ).toEqual(['a.shp']);
    expect(['d/A.DBF', 'd/a.prj', 'd/b.dbf'].map((path) => isSideFileOf('d/a.shp', path))).toEqual([
      true,
      true,
      false,
    ]);
  });
});

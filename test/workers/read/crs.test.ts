import { execFileSync } from 'node:child_process';
import { describe, expect, it } from 'vitest';
import { reproject } from '../../../workers/read/crs/reproject.js';
import { resolveCrs } from '../../../workers/read/crs/resolve.js';
import { findProgram } from '../../support/programs.js';
import { convert, featureOf, fileWith, read } from '../../support/read.js';

const ogr2ogr = findProgram('ogr2ogr', 'apt-get install gdal-bin');
const gdalsrsinfo = findProgram('gdalsrsinfo', 'apt-get install gdal-bin');

function inDegrees(crs, ...coordinates) {
  reproject({ type: 'LineString', coordinates }, resolveCrs(crs));
  return coordinates;
}

const near = (lon, lat, digits = 4) => [expect.closeTo(lon, digits), expect.closeTo(lat, digits)];
const MARKER = near(-1.8297168, 51.1771118);

describe('a CRS', () => {
  it.each([
    '27700',
    'epsg:27700',
    'EPSG 27700',
    'EPSG:27700+5701',
    'urn:ogc:def:crs:EPSG:6.6:27700',
    'http://www.opengis.net/def/crs/EPSG/0/27700',
    '+init=epsg:27700',
  ])('may be named %s', (name) => {
    expect(inDegrees(name, [412000, 142000])).toEqual([MARKER]);
  });

  it.each([
    ['EPSG:999999', /EPSG:999999 is unknown/],
    ['Mine grid', /"Mine grid" is unknown/],
    ['EPSG:4978', /not that of a map/],
    ['LOCAL_CS["Site",UNIT["metre",1]]', /"Site" is not that of a map/],
    [
      'GEOGCS["Old",DATUM["Forgotten",SPHEROID["Bessel 1841",6377397.155,299.1528128]],UNIT["degree",0.0174532925199433]]',
      /"Old" has a datum whose shift/,
    ],
    ['+proj=longlat +ellps=airy +nadgrids=some.gsb', /needs grid files/],
    ['ESRI:54003', /only for a sphere/],
    ['EPSG:3349', /EPSG:3349 is withdrawn/],
  ])('is refused by name if it cannot be placed: %s', (name, message) => {
    expect(() => resolveCrs(name)).toThrow(message);
  });

  it.each([
    ['EPSG:4267', [177, 52]],
    ['EPSG:4312', [21, 44]],
    ['EPSG:4144', [90, 24]],
    ['EPSG:4248', [-50, 2]],
    ['EPSG:4270', [49, 26]],
    ['EPSG:4630', [-139.55, -8.9]],
  ])('is refused where the shift of its datum does not hold: %s', (name, position) => {
    expect(() => inDegrees(name, position)).toThrow(new RegExp(`${name} has a datum .* at `));
  });

  it('that states its own shift is taken at its word anywhere', () => {
    const stated = '+proj=longlat +ellps=clrk66 +towgs84=-8,160,176';
    expect(inDegrees(stated, [177, 52])).toEqual([near(177, 52, 2)]);
  });

  it.runIf(ogr2ogr).each([
    [27200, [174.78, -41.29]],
    [3413, [-51.7, 64.2]],
    [3995, [15.6, 78.2]],
    [3031, [166.7, -77.8]],
    [31253, [16.37, 48.21]],
    [31256, [16.37, 48.21]],
    [6316, [20.46, 44.82]],
    [26715, [-93.27, 44.98]],
  ])('puts what GDAL wrote in EPSG:%i back in its place', async (code, place) => {
    const source = fileWith('a.geojson', featureOf('Point', place));
    const { features } = await read(convert(ogr2ogr, source, 'a.shp', '-t_srs', `EPSG:${code}`));
    expect(features[0].geometry.coordinates).toEqual(near(...place, 3));
  });

  it.runIf(gdalsrsinfo).each([
    ['EPSG:3575', [15.6, 78.2]],
    ['EPSG:3078', [-84.55, 42.73]],
    ['EPSG:3375', [101.69, 3.14]],
    ['ESRI:102389', [-96.8, 46.9]],
  ])('may be a PROJJSON text like that of %s, with no code', async (code, place) => {
    const source = fileWith('a.geojson', featureOf('Point', place));
    const file = convert(ogr2ogr, source, 'a.shp', '-t_srs', code);
    const json = JSON.parse(execFileSync(gdalsrsinfo, ['-o', 'projjson', code]).toString());
    const { features } = await read(file, {
      forcedCrs: JSON.stringify({ ...json, id: undefined }),
    });
    expect(features[0].geometry.coordinates).toEqual(near(...place, 3));
  });

  it('gets the shift that holds for it, where its datum has several', () => {
    expect(inDegrees('EPSG:31277', [7500434, 4872829])).toEqual([near(21, 44, 3)]);
    expect(inDegrees('EPSG:4727', [-177.381012, 28.201782])).toEqual([near(-177.38, 28.205)]);
  });

  it('given for all inputs is refused for one that could be in degrees or near its origin', async () => {
    const crs = '+proj=tmerc +lat_0=47 +lon_0=8 +ellps=GRS80';
    const site = fileWith('site.csv', 'x,y\n20,30\n');
    await expect(read(site, { crs })).rejects.toThrow(/could be degrees, or .*source's "crs"/);
    const placeIn = async (...args) => (await read(...args)).features[0].geometry.coordinates;
    expect(await placeIn(site, { forcedCrs: crs })).toEqual(near(8.00026, 47.00027));
    expect(await placeIn(fileWith('a.csv', 'lon,lat\n20,30\n'), { crs })).toEqual([20, 30]);
  });

  it('places Krovak coordinates of either sign alike', () => {
    const [[lon, lat]] = inDegrees('EPSG:5514', [-743000, -1043000]);
    expect([lon, lat]).toEqual(near(14.42, 50.09, 1));
    expect(inDegrees('EPSG:5513', [1043000, 743000])).toEqual([near(lon, lat, 3)]);
  });

  it('that runs on across 180° takes its edges along, and a world map does not', () => {
    const [west, east] = inDegrees('EPSG:32660', [700000, 0], [950000, 0]);
    expect([west[0], east[0]]).toEqual(near(178.8, 181, 1));
    const [left, right] = inDegrees('ESRI:54009', [-17e6, 0], [17e6, 0]);
    expect([left[0], right[0]]).toEqual(near(-169.6, 169.6, 1));
  });

  it('given for all inputs is not applied to one in degrees, unless it is forced', async () => {
    const placeOf = async (position, options) =>
      (await read(fileWith('a.geojson', featureOf('Point', position)), options)).features[0]
        .geometry.coordinates;
    expect(await placeOf([412000, 142000], { crs: 'EPSG:27700' })).toEqual(MARKER);
    expect(await placeOf([2, 48], { crs: 'EPSG:27700' })).toEqual([2, 48]);
    expect(await placeOf([2, 48], { forcedCrs: 'EPSG:27700' })).toEqual(near(-7.56, 49.77, 1));
  });
});

import { describe, expect, it } from 'vitest';
import { reproject } from '../../../workers/read/crs/reproject.js';
import { resolveCrs } from '../../../workers/read/crs/resolve.js';
import { featureOf, fileWith, read } from '../../support/read.js';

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
  ])('is refused by name if it cannot be placed: %s', (name, message) => {
    expect(() => resolveCrs(name)).toThrow(message);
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

/** Small GeoJSON inputs. */

export function point(lon: number, lat: number, properties: object = {}) {
  return { type: 'Feature', properties, geometry: { type: 'Point', coordinates: [lon, lat] } };
}

export function collection(features: object[], members: object = {}) {
  return { type: 'FeatureCollection', ...members, features };
}

/** One point, known by its `label`. */
export function labelled(label: string) {
  return collection([point(10, 50, { label })]);
}

/** Points spread over Europe, each with its number as `n`. */
export function manyPoints(count: number) {
  const features = Array.from({ length: count }, (_, n) =>
    point(((n * 0.618034) % 1) * 30, 35 + (n / count) * 30, { n, name: `place ${n}` }),
  );
  return collection(features);
}

import type { FeatureCollection } from 'geojson';
import { feature, mesh } from 'topojson-client';
import type { GeometryCollection, Topology } from 'topojson-specification';
import { takeShortWay } from '../../workers/read/geometry/antimeridian.js';
import { BASE, request } from './api.js';

type Atlas = Topology<{ land: GeometryCollection; countries: GeometryCollection }>;

/** Natural Earth's land, and the borders between its countries. */
export async function loadWorld(): Promise<FeatureCollection> {
  const atlas = (await (await request(`${BASE}_/viewer/world.json`)).json()) as Atlas;
  const { land, countries } = atlas.objects;
  const borders = mesh(atlas, countries, (a, b) => a !== b);
  const geometries = [feature(atlas, land).features[0].geometry, borders];
  geometries.forEach(takeShortWay);
  return {
    type: 'FeatureCollection',
    features: geometries.map((geometry) => ({ type: 'Feature', properties: {}, geometry })),
  };
}

import { UserError } from '../../workers/common/errors.js';

export function noLayer(name: string): UserError {
  return new UserError(
    `there is no live layer "${name}"; PUT a FeatureCollection to its URL to create it`,
    'not-found',
  );
}

export function noFeature(layer: string, key: string): UserError {
  return new UserError(`the layer "${layer}" has no feature "${key}"`, 'not-found');
}

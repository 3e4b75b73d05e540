import { randomFillSync } from 'node:crypto';
import { UserError } from '../common/errors.js';
import type { FeatureId } from '../common/layer.js';
import { faultOfKey, idOfKey } from '../common/live/keys.js';
import type { WriteInput } from '../common/live/tasks.js';
import type { RawFeature } from '../read/reader.js';

export function givenId(
  feature: RawFeature,
  { id: property, scope }: WriteInput,
): FeatureId | undefined {
  const given = property === undefined ? feature.id : feature.properties?.[property];
  if (given === undefined || given === null) {
    if (property !== undefined) throw new UserError(`the property "${property}" must hold its id`);
    return typeof scope === 'object' ? checkedId(idOfKey(scope.key)) : undefined;
  }
  const id = checkedId(given);
  if (typeof scope === 'object' && String(id) !== scope.key) {
    throw new UserError(`its id is ${JSON.stringify(id)}, but the URL names "${scope.key}"`);
  }
  return id;
}

export function checkedId(id: unknown): FeatureId {
  if (typeof id !== 'string' && !Number.isFinite(id)) {
    throw new UserError('an id must be text or a number');
  }
  const fault = typeof id === 'string' && faultOfKey(id);
  if (fault) throw new UserError(fault);
  return id as FeatureId;
}

const ID_BYTES = 12;
const randomPool = Buffer.alloc(ID_BYTES * 256);
let randomUsed = randomPool.length;

/** Random, so that it meets no id that a client chooses later; short, as every tile carries it. */
export function newId(): string {
  if (randomUsed === randomPool.length) {
    randomFillSync(randomPool);
    randomUsed = 0;
  }
  return randomPool.toString('base64url', randomUsed, (randomUsed += ID_BYTES));
}

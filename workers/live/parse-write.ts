/** Turns the body of a request into lines for the store, or refuses all of it. */
import { randomFillSync } from 'node:crypto';
import { gunzipSync } from 'node:zlib';
import { toFailure } from '../common/calls.js';
import { UserError } from '../common/errors.js';
import type { FeatureId } from '../common/layer.js';
import { faultOfKey, idOfKey } from '../common/live/keys.js';
import type { Body, ParsedWrite, ParseResult, WriteInput } from '../common/live/tasks.js';
import { parseGeoJson } from '../read/geojson.js';
import { holdsUnsafeNumber, isObject, parseJson } from '../read/json/parse.js';
import { located, type RawFeature } from '../read/reader.js';
import { SnapshotBuilder } from '../snapshot/builder.js';
import { textToStore } from './feature-text.js';
import { encodeLines, shared, type WrittenLine, writtenLine } from './lines.js';
import { rankOf } from './rank.js';

export async function parseWrites(inputs: WriteInput[]): Promise<ParseResult[]> {
  const results: ParseResult[] = [];
  for (const input of inputs) {
    try {
      results.push(input.scope === 'ids' ? parseIds(input) : await parseFeatures(input));
    } catch (error) {
      results.push({ failure: toFailure(error) });
    }
  }
  return results;
}

async function parseFeatures(input: WriteInput): Promise<ParsedWrite> {
  const { scope, orderBy } = input;
  const body = await parseGeoJson(unpacked(input.body)).catch((error: unknown) => {
    throw located(error, 'the body');
  });
  const { features, crs } = body;
  const texts = body.texts();
  checkScope(scope, features.length, body.hasCollection);

  // What this builder takes, the one that makes the snapshot will take too.
  const trial = new SnapshotBuilder({ fields: [] });
  const lines = new Map<string, WrittenLine>();
  const ids: FeatureId[] = [];
  let withoutGeometry = 0;
  features.forEach((feature, index) => {
    let given: FeatureId | undefined;
    try {
      given = givenId(feature, input);
      const id = (ids[index] = given ?? newId());
      const key = String(id);
      const earlier = lines.get(key);
      if (earlier && scope === 'layer') throw new UserError('an earlier feature has the same id');
      if (!trial.add({ geometry: feature.geometry })) withoutGeometry++;
      const rank = orderBy === undefined ? null : rankOf(feature.properties?.[orderBy], orderBy);
      if (earlier && rank !== null && rank < earlier.rank!) return;
      lines.set(key, { key, rank, feature: textToStore(texts[index], feature, id, crs) });
    } catch (error) {
      const id = given === undefined ? '' : `id ${JSON.stringify(given)}, `;
      throw located(error, `feature ${index + 1} (${id}${body.placeOf(index)})`);
    }
  });
  return {
    lines: shared(encodeLines(Array.from(lines.values(), writtenLine))),
    ids: JSON.stringify(ids),
    superseded: features.length - lines.size,
    withoutGeometry,
  };
}

/** Takes `{"ids": [...]}`. */
function parseIds({ body }: WriteInput): ParsedWrite {
  const text = new TextDecoder().decode(unpacked(body));
  let value: unknown;
  try {
    value = parseJson(text, holdsUnsafeNumber);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }
  const ids = isObject(value) ? value.ids : undefined;
  if (!Array.isArray(ids))
    throw new UserError('the body must be JSON such as {"ids": [7, "van-1"]}');
  const keys = ids.map((id, index) => {
    try {
      return String(checkedId(id));
    } catch (error) {
      throw located(error, `id ${index + 1}`);
    }
  });
  const lines = [...new Set(keys)].map((key) => writtenLine({ key, rank: null, feature: '' }));
  return { lines: shared(encodeLines(lines)), superseded: 0, withoutGeometry: 0 };
}

function unpacked({ bytes, gunzipLimit }: Body): Uint8Array {
  if (gunzipLimit === undefined) return bytes;
  try {
    return gunzipSync(bytes, { maxOutputLength: gunzipLimit });
  } catch (error) {
    if (!(error instanceof RangeError)) throw new UserError('the body is not valid gzip');
    throw new UserError(
      `the body unpacks to more than ${gunzipLimit} bytes; send it in parts, or raise --max-body-size`,
      'too-large',
    );
  }
}

function checkScope(scope: WriteInput['scope'], count: number, isCollection: boolean): void {
  // A lone Feature was more likely meant for /features than to replace everything.
  if (scope === 'layer' && !isCollection && count === 1) {
    throw new UserError(
      'a layer is made from a FeatureCollection; POST a Feature to its /features',
    );
  }
  if (typeof scope === 'object' && (isCollection || count !== 1)) {
    throw new UserError('the body must be one Feature; POST several to /features');
  }
}

function givenId(feature: RawFeature, { id: property, scope }: WriteInput): FeatureId | undefined {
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

function checkedId(id: unknown): FeatureId {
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
function newId(): string {
  if (randomUsed === randomPool.length) {
    randomFillSync(randomPool);
    randomUsed = 0;
  }
  return randomPool.toString('base64url', randomUsed, (randomUsed += ID_BYTES));
}

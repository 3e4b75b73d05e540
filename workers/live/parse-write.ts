/** Turns the body of a request into lines for the store, or refuses all of it. */
import { gunzipSync } from 'node:zlib';
import { toFailure } from '../common/calls.js';
import { UserError } from '../common/errors.js';
import type { Body, ParsedWrite, ParseResult, WriteInput } from '../common/live/tasks.js';
import { scanGeoJson } from '../read/geojson.js';
import { holdsUnsafeNumber, isObject, parseJson } from '../read/json/parse.js';
import { located } from '../read/reader.js';
import { checkedId } from './ids.js';
import { Intake } from './intake.js';
import { encodeLines, shared, writtenLine } from './lines.js';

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
  const scan = scanGeoJson(unpacked(input.body), (layer) => new Intake(input, layer));
  const { sink, hasCollection } = await scan.catch((error: unknown) => {
    throw located(error, 'the body');
  });
  checkScope(input.scope, sink.count, hasCollection);
  return sink.finish();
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

import type { Feature } from 'geojson';
import { UserError } from '../common/errors.js';
import { type FeatureForm, MAX_ANSWER_BYTES, type PackedJson } from '../common/query.js';
import type { Encoding } from '../common/tile.js';
import { checkDeadline } from '../cut/deadline.js';
import { pack } from '../pack.js';
import { holdsUnsafeNumber, parseJson } from '../read/json/parse.js';
import type { TaskContext } from '../threads/runner.js';
import { simplifyGeometry } from './simplify.js';

interface Writing {
  form: FeatureForm;
  encoding: Encoding;
}

/** GeoJSON text, which passes through untouched unless the form changes it, or an object. */
type AnyFeature = string | Feature;

export function packFeatures(
  input: Writing & { features: Iterable<AnyFeature>; numberMatched: number },
  context: TaskContext,
): PackedJson {
  const texts: string[] = [];
  let size = 0;
  for (const feature of input.features) {
    const text = writeFeature(feature, input.form);
    checkSize((size += Buffer.byteLength(text)));
    texts.push(text);
  }
  const counts = `"numberMatched":${input.numberMatched},"numberReturned":${texts.length}`;
  const text = `{"type":"FeatureCollection",${counts},"features":[${texts.join(',')}]}`;
  return packText(text, input.encoding, context);
}

export function packFeature(
  { feature, form, encoding }: Writing & { feature: AnyFeature },
  context: TaskContext,
): PackedJson {
  const text = writeFeature(feature, form);
  checkSize(Buffer.byteLength(text));
  return packText(text, encoding, context);
}

export function packJson(
  { value, encoding }: { value: unknown; encoding: Encoding },
  context: TaskContext,
): PackedJson {
  return packText(JSON.stringify(value), encoding, context);
}

function writeFeature(given: AnyFeature, form: FeatureForm): string {
  checkDeadline();
  const { fields, simplify } = form;
  if (typeof given === 'string' && !fields && !simplify) return given;
  const { id, properties, geometry } =
    typeof given === 'string' ? parseJson<Feature>(given, holdsUnsafeNumber) : given;
  const wanted = Object.entries(properties ?? {}).filter(([name]) => fields?.includes(name));
  return JSON.stringify({
    type: 'Feature',
    id,
    properties: fields ? Object.fromEntries(wanted) : properties,
    geometry: geometry && simplify ? simplifyGeometry(geometry, simplify) : geometry,
  });
}

function checkSize(bytes: number): void {
  if (bytes <= MAX_ANSWER_BYTES) return;
  throw new UserError(
    `the answer would be larger than ${MAX_ANSWER_BYTES / 2 ** 20} MiB; lower "limit", or set "simplify" or "fields"`,
  );
}

function packText(text: string, encoding: Encoding, context: TaskContext): PackedJson {
  const packed = pack(Buffer.from(text), encoding);
  context.transfer(packed.body.buffer);
  return packed;
}

// Reads data files on the test's own thread.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect } from 'vitest';
import { UserError } from '../../workers/common/errors.js';
import { withInput } from '../../workers/read/input.js';
import { scanLayer } from '../../workers/read/scan.js';
import { makeFolder } from './server.js';

/** A layer's features in degrees, and the place of each. */
export async function collect(layer, options = {}) {
  const { sink } = await scanLayer(layer, options, () => ({
    features: [],
    batches: [],
    take(batch) {
      this.batches.push(batch);
      for (const feature of batch.features) this.features.push(feature);
    },
  }));
  const placeOf = (index) =>
    sink.batches.flatMap((batch) => batch.features.map((_, i) => () => batch.placeOf(i)))[index]();
  return { features: sink.features, placeOf, notes: layer.notes };
}

export function read(input, options = {}) {
  return withInput(input, options, (opened) =>
    opened.withLayer(options.table, (layer) => collect(layer, options)),
  );
}

export function fileWith(name, content) {
  return join(makeFolder({ [name]: content }), name);
}

export function featureOf(type, coordinates, properties = {}) {
  return { type: 'Feature', properties, geometry: { type, coordinates } };
}

/** Converts a file with GDAL, into a new folder. */
export function convert(ogr2ogr, source, name, ...args) {
  const target = join(makeFolder(), name);
  execFileSync(ogr2ogr, [...args, target, source], { stdio: 'pipe' });
  return target;
}

/** The lengths of chunks, which are used in turn. */
export const anySplit = fc.array(fc.integer({ min: 1, max: 200 }), { minLength: 1 });

export async function* split(bytes, lengths) {
  for (let at = 0, turn = 0; at < bytes.length; turn++) {
    yield bytes.subarray(at, (at += lengths[turn % lengths.length]));
  }
}

/** The bytes with a few of them changed, and perhaps cut off. */
export function anyDamage(bytes) {
  const index = fc.noBias(fc.nat(bytes.length - 1));
  const edits = fc.array(fc.tuple(index, fc.nat(255)), { minLength: 1, maxLength: 4 });
  return fc.tuple(edits, fc.option(index, { freq: 2 })).map(([changes, length]) => {
    const copy = Buffer.from(bytes);
    for (const [at, value] of changes) copy[at] = value;
    return copy.subarray(0, length ?? copy.length);
  });
}

/** Damage may go unnoticed, as in a digit, but it may give no error other than a user's, of one line. */
export async function expectResultOrRefusal(work) {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    expect(error.message).toMatch(/^.{10,500}$/);
  }
}

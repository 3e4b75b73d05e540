import fc from 'fast-check';
import { expect, it } from 'vitest';
import { pack, unpack } from '../../workers/pack.js';

const ENCODINGS = ['br', 'gzip', 'identity'] as const;
const bytesOf = (length, seed = 7) => Uint8Array.from({ length }, (_, i) => (i * seed) % 31);

it('gives back the same bytes and the same hash in every encoding', () => {
  const property = fc.property(fc.nat(50_000), fc.nat(100), (length, seed) => {
    const bytes = bytesOf(length, seed);
    const packed = ENCODINGS.map((encoding) => pack(bytes, encoding));
    for (const { body, encoding, hash } of packed) {
      expect(Buffer.compare(unpack(body, encoding), bytes)).toBe(0);
      expect(hash).toBe(packed[0].hash);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

it.each(ENCODINGS)('gives a %s body that fills a buffer of its own', (encoding) => {
  const bytes = bytesOf(5000);
  const { body } = pack(bytes, encoding);
  expect(body.buffer).not.toBe(bytes.buffer);
  expect(body.buffer.byteLength).toBe(body.length);
});

it('compresses all but tiny tiles', () => {
  expect(pack(bytesOf(200), 'br').encoding).toBe('identity');
  expect(pack(bytesOf(5000), 'br').encoding).toBe('br');
  expect(pack(bytesOf(5000), 'gzip').body.length).toBeLessThan(500);
});

it('hashes different bytes differently', () => {
  expect(pack(bytesOf(50, 3), 'br').hash).not.toBe(pack(bytesOf(50, 4), 'br').hash);
});

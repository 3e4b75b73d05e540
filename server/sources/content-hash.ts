import { hash } from 'node:crypto';
import { VERSION } from '../version.js';

/** The `?v=` of a source whose tiles depend on nothing but `facts` and this release. */
export function contentHashOf(...facts: unknown[]): string {
  return hash('sha256', JSON.stringify([VERSION, ...facts]), 'base64url').slice(0, 16);
}

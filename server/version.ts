import { createRequire } from 'node:module';

/** The package is found by its own name, which works from the source and from the build alike. */
export const { version: VERSION } = createRequire(import.meta.url)('tilewright/package.json') as {
  version: string;
};

import { defineConfig } from 'vitest/config';
import { SkipReporter } from './test/support/skips.js';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    reporters: ['default', new SkipReporter()],
    // Tests start real threads, servers and databases; none of them measures speed.
    testTimeout: 60_000,
    hookTimeout: 120_000,
    maxWorkers: '100%',
    // The built program runs as Node would run it, not through Vite.
    server: { deps: { external: [/\/dist\//] } },
  },
});

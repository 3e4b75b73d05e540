// Bundles the viewer with all that it needs, so that the map library is no dependency at run time.
import { writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { licencesOf } from './licences.js';

await build({
  absWorkingDir: import.meta.dirname,
  entryPoints: {
    index: './index.html',
    icon: './icon.svg',
    viewer: './main.ts',
    live: '../browser/live.ts',
    style: './css/index.css',
    worker: 'maplibre-gl/dist/maplibre-gl-worker.mjs',
    world: 'world-atlas/countries-50m.json',
  },
  loader: { '.html': 'copy', '.svg': 'copy', '.json': 'copy' },
  outdir: '../../dist/viewer',
  bundle: true,
  format: 'esm',
  minify: true,
  logLevel: 'warning',
});

writeFileSync(
  `${import.meta.dirname}/../../dist/viewer/licences.txt`,
  licencesOf(['maplibre-gl', 'topojson-client', 'world-atlas']),
);

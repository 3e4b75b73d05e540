// Bundles the viewer with all that it needs, so that the map library is no dependency at run time.
import { build } from 'esbuild';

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
    'license-maplibre-gl': '../../node_modules/maplibre-gl/LICENSE.txt',
    'license-world-atlas': '../../node_modules/world-atlas/LICENSE',
  },
  loader: { '.html': 'copy', '.svg': 'copy', '.json': 'copy', '.txt': 'copy', '': 'copy' },
  outdir: '../../dist/viewer',
  bundle: true,
  format: 'esm',
  minify: true,
  logLevel: 'warning',
});

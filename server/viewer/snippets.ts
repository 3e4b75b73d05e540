export interface SnippetFacts {
  name: string;
  tileJsonUrl: string;
  styleUrl: string;
  /** With `{z}/{x}/{y}`. */
  tileUrl: string;
  /** Absent for raster tiles. */
  layers?: string[];
  minzoom: number;
  maxzoom: number;
  center: [longitude: number, latitude: number];
  /** As MapLibre counts it. Clients whose tiles are 256 pixels wide count one more. */
  zoom: number;
  colour: string;
}

export interface Snippet {
  hint: string;
  code: string;
}

const quote = (text: string): string => JSON.stringify(text);
const hintFor = (packages: string): string =>
  `npm install ${packages}, and give the page a <div id="map"> with a height.`;

function glMap(library: string, facts: SnippetFacts): string {
  return `const map = new ${library}.Map({
  container: "map",
  style: ${quote(facts.styleUrl)},
  center: [${facts.center.join(', ')}],
  zoom: ${facts.zoom},
});

// Or, on a map of your own:
// map.addSource("tiles", { type: "${facts.layers ? 'vector' : 'raster'}", url: ${quote(facts.tileJsonUrl)} });`;
}

export const SNIPPETS: Record<string, (facts: SnippetFacts) => Snippet> = {
  MapLibre: (facts) => ({
    hint: hintFor('maplibre-gl'),
    code: `import * as maplibregl from "maplibre-gl";
import "maplibre-gl/dist/maplibre-gl.css";

// Serve maplibre-gl/dist/maplibre-gl-worker.mjs beside this script, or call setWorkerUrl().
${glMap('maplibregl', facts)}`,
  }),

  'mapbox-gl': (facts) => ({
    hint: `${hintFor('mapbox-gl@1')} Later versions need a Mapbox access token.`,
    code: `import mapboxgl from "mapbox-gl";
import "mapbox-gl/dist/mapbox-gl.css";

${glMap('mapboxgl', facts)}`,
  }),

  OpenLayers: ({ tileUrl, layers, minzoom, maxzoom, center, zoom, colour }) => {
    const kind = layers ? 'VectorTile' : 'Tile';
    const source = layers ? 'VectorTile' : 'XYZ';
    const style = `
  style: {
    "fill-color": "${colour}40",
    "stroke-color": "${colour}",
    "circle-fill-color": "${colour}",
    "circle-radius": 4,
  },`;
    return {
      hint: hintFor('ol'),
      code: `import { Map, View } from "ol";${layers ? '\nimport MVT from "ol/format/MVT.js";' : ''}
import Layer from "ol/layer/${kind}.js";
import { fromLonLat } from "ol/proj.js";
import Source from "ol/source/${source}.js";
import "ol/ol.css";

const layer = new Layer({
  source: new Source({${layers ? '\n    format: new MVT(),' : ''}
    url: ${quote(tileUrl)},
    minZoom: ${minzoom},
    maxZoom: ${maxzoom},
  }),${layers ? style : ''}
});
const view = new View({ center: fromLonLat([${center.join(', ')}]), zoom: ${zoom + 1} });
const map = new Map({ target: "map", layers: [layer], view });`,
    };
  },

  Leaflet: ({ tileUrl, layers, minzoom, maxzoom, center, zoom, colour }) => {
    const options = `${quote(tileUrl)}, {\n  minZoom: ${minzoom},\n  maxNativeZoom: ${maxzoom},`;
    const layer = layers
      ? `const style = { color: "${colour}", weight: 1, fillOpacity: 0.25, radius: 4 };
// Leaflet would fill lines too. Geometry type 2 is a line.
L.vectorGrid.protobuf(${options}
  vectorTileLayerStyles: {${layers.map((name) => `\n    [${quote(name)}]: (properties, zoom, type) => ({ ...style, fill: type !== 2 }),`).join('')}
  },`
      : `L.tileLayer(${options}`;
    return {
      hint: hintFor(layers ? 'leaflet leaflet.vectorgrid' : 'leaflet'),
      code: `import L from "leaflet";${layers ? '\nimport "leaflet.vectorgrid";' : ''}
import "leaflet/dist/leaflet.css";

const map = L.map("map").setView([${center[1]}, ${center[0]}], ${zoom + 1});
${layer}
}).addTo(map);`,
    };
  },

  'deck.gl': ({ tileUrl, layers, minzoom, maxzoom, center, zoom, colour }) => {
    const rgb = colour.match(/\w\w/g)!.map((hex) => parseInt(hex, 16));
    const look = layers
      ? `getFillColor: [${rgb.join(', ')}, 64],
  getLineColor: [${rgb.join(', ')}],
  lineWidthUnits: "pixels",
  pointRadiusUnits: "pixels",
  getPointRadius: 4,`
      : `tileSize: 256,
  renderSubLayers: ({ id, data, tile }) =>
    new BitmapLayer({ id, image: data, bounds: tile.boundingBox.flat() }),`;
    return {
      hint: hintFor('deck.gl'),
      code: `import { Deck, ${layers ? 'MVTLayer' : 'BitmapLayer, TileLayer'} } from "deck.gl";

const layer = new ${layers ? 'MVTLayer' : 'TileLayer'}({
  data: ${quote(tileUrl)},
  minZoom: ${minzoom},
  maxZoom: ${maxzoom},
  ${look}
});
const deck = new Deck({
  parent: document.getElementById("map"),
  initialViewState: { longitude: ${center[0]}, latitude: ${center[1]}, zoom: ${zoom} },
  controller: true,
  layers: [layer],
});`,
    };
  },

  QGIS: ({ name, tileUrl, styleUrl, layers, minzoom, maxzoom }) => ({
    hint: `In the Browser panel, right-click ${layers ? 'Vector Tiles' : 'XYZ Tiles'}, add a connection, and fill in:`,
    code: `Name             ${name}
URL              ${tileUrl}${layers ? `\nStyle URL        ${styleUrl}` : ''}
Min. zoom level  ${minzoom}
Max. zoom level  ${maxzoom}`,
  }),
};

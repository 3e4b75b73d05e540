import type { DataFile } from '../file.js';

const HEAD_BYTES = 64 * 1024;

const STRING_OR_BRACKET = /"(?:[^"\\]|\\.)*"(?:\s*:\s*(?:"\w+"|\[\s*[[{\]]?|\{)?)?|[[\]{}]/g;
const TOPOJSON = /^"type":"Topology"$|^"arcs":\[\[$/;
const GEOJSON =
  /^"type":"(Feature(Collection)?|(Multi)?(Point|LineString|Polygon)|GeometryCollection)"$|^"features":\[[{\]]$|^"geometry":\{$/;
const TOPOJSON_INSIDE = /"arcs"\s*:\s*\[/;

/**
 * Tells GeoJSON and TopoJSON from other JSON by the members of the first object. Those further in
 * do not count: a map style may hold GeoJSON without being it.
 */
export async function sniffJson(file: DataFile): Promise<'geojson' | 'topojson' | undefined> {
  let head = '';
  for await (const chunk of file.chunks()) {
    // Only ASCII matters here, so a wrong encoding is left for the reader to report.
    head += chunk.toString('latin1', 0, HEAD_BYTES).replaceAll('\0', '');
    if (head.length >= HEAD_BYTES / 2) break;
  }
  const outermost = /^[^[{]*\[\s*\{/.test(head) ? 2 : 1;
  let depth = 0;
  for (const [token] of head.matchAll(STRING_OR_BRACKET)) {
    const member = token.replace(/\s/g, '');
    if (depth === outermost && TOPOJSON.test(member)) return 'topojson';
    if (depth === outermost && GEOJSON.test(member)) return 'geojson';
    for (const bracket of member.slice(member.lastIndexOf('"') + 1)) {
      if (bracket !== ':') depth += '[{'.includes(bracket) ? 1 : -1;
    }
    if (depth === 0 && /[\]}]$/.test(member)) return undefined;
  }
  if (TOPOJSON_INSIDE.test(head)) return 'topojson';
  // A short file that stops halfway may be data in the middle of being written.
  return head.length < HEAD_BYTES / 2 || head.includes('"Feature') ? 'geojson' : undefined;
}

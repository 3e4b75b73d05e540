import { keyBytes } from '../../snapshot/tags.js';
import { both, type CutRequest, type Scan } from '../request.js';

/** A little more than a layer and one point take without their name and properties. */
const FRAMING_BYTES = 32;

/**
 * Makes the scans pass over features whose properties alone exceed the budget. Thinning would otherwise
 * give up every other feature before it found the one at fault. `onLeftOut` hears of each.
 */
export function leaveOutOversized(request: CutRequest, onLeftOut: () => void): void {
  const limit = request.budget - FRAMING_BYTES - request.layerName.length;
  for (const scan of request.scans) {
    if (scan.view.heaviestProperties <= limit) continue;
    scan.admits = both(scan.admits, (feature) => {
      const fits = propertyBytes(scan, feature, request.fields) <= limit;
      if (!fits) onLeftOut();
      return fits;
    });
  }
}

function propertyBytes({ view }: Scan, feature: number, fields: CutRequest['fields']): number {
  const { tags, valueStarts } = view.sections;
  let bytes = 0;
  for (let tag = view.firstTagOf(feature); tag < view.firstTagOf(feature + 1); tag += 2) {
    const key = view.keys[tags[tag]];
    if (fields && !fields.has(key)) continue;
    bytes += keyBytes(key) + valueStarts[tags[tag + 1] + 1] - valueStarts[tags[tag + 1]];
  }
  return bytes;
}

import type { DataSetName } from './index.js';

/** The first of each keeps every feature: the worst case, as it saves the cut no work. */
export const FILTERS: Record<DataSetName, string[]> = {
  cities: [
    "population >= 0 AND country <> 'XX'",
    "population > 5000 AND CASEI(name) LIKE CASEI('%a%')",
  ],
  counties: ["name <> 'Nowhere'", "name LIKE '%on'"],
  streets: ["highway IS NULL OR highway <> 'none'", "highway IN ('primary', 'residential')"],
  coast: ["A3 <> 'XXX'", "A3 < 'M'"],
  astana: ["building IS NULL OR building <> 'none'", "building = 'yes'"],
  lakes: ['islands >= 0', 'islands > 0'],
};

// Ordinary use: users arrive over the first third of the run, and stay.
import { optionsFor, SECONDS, USERS } from './map.js';

export { findSources as setup, probeHealth, visit as default } from './map.js';

export const options = optionsFor(
  [
    { duration: `${SECONDS / 3}s`, target: USERS },
    { duration: `${(SECONDS * 2) / 3}s`, target: USERS },
  ],
  {
    'http_req_duration{name:tile}': ['p(95)<100', 'p(99)<250'],
    'http_req_duration{name:health}': ['p(99)<=25'],
  },
);

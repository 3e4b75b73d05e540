// A link goes round: a quiet server gets all of its users within one second.
import { optionsFor, SECONDS, USERS } from './map.js';

export { findSources as setup, probeHealth, visit as default } from './map.js';

export const options = optionsFor(
  [
    { duration: `${SECONDS / 4}s`, target: Math.ceil(USERS / 20) },
    { duration: '1s', target: USERS },
    { duration: `${SECONDS / 2}s`, target: USERS },
    { duration: `${SECONDS / 4}s`, target: 0 },
  ],
  {
    'http_req_duration{name:tile}': ['p(99)<1000'],
    'http_req_duration{name:health}': ['p(99)<=100'],
  },
);

import { UserError } from '../common/errors.js';

const TIME =
  /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?:(:\d\d)(\.\d+)?)? ?(?:Z|([+-]\d\d):?(\d\d)?)?)?$/i;
const DECIMAL = /^-?\d+(\.\d+)?$/;

/** A feature's place in the order of `order_by`. A time counts in milliseconds from 1970. */
export function rankOf(value: unknown, orderBy: string): number {
  const rank = typeof value === 'string' ? rankOfText(value) : value;
  if (typeof rank === 'number' && Number.isFinite(rank)) return rank;
  throw new UserError(
    `the layer is ordered by the property "${orderBy}", which must be a number or a time such as 2027-01-02T15:04:05Z`,
  );
}

function rankOfText(text: string): number {
  if (DECIMAL.test(text)) return Number(text);
  const match = TIME.exec(text);
  if (!match) return NaN;
  // With no zone it is UTC, so that servers in different zones agree.
  const [, day, time = '00:00', seconds = ':00', fraction = '0', hours = '+00', minutes = '00'] =
    match;
  return Date.parse(`${day}T${time}${seconds}${hours}:${minutes}`) + Number(fraction) * 1000;
}

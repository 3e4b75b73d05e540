import { checkRoom, fits, SLOT_BYTES } from '../room.js';
import { countIn } from '../text.js';

const CONTAINER_BYTES = 48;

export function checkRoomToParse(text: string): void {
  if (fits(text.length * CONTAINER_BYTES)) return;
  const containers = countIn(text, '[') + countIn(text, '{');
  checkRoom(
    containers * CONTAINER_BYTES + countIn(text, ',') * SLOT_BYTES + text.length,
    `parsing ${Math.round(text.length / 1e6)} MB of JSON in one piece`,
  );
}

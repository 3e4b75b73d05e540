import { messageOf } from '../../workers/common/errors.js';
import { clamp } from '../../workers/common/numbers.js';
import type { Context } from '../context.js';
import { pause } from '../pause.js';
import type { LiveLayer } from './layer.js';

const MIN_INTERVAL_MS = 50;
const MAX_INTERVAL_MS = 1000;

/** Until shutdown, deletes the features of a layer with `expire_after` that stop being written. */
export function expireFeatures(layer: LiveLayer, context: Context): void {
  const afterMs = layer.settings.expire_after;
  if (afterMs) void keepExpiring(layer, afterMs, context);
}

async function keepExpiring(
  layer: LiveLayer,
  afterMs: number,
  { closing, log }: Context,
): Promise<void> {
  const interval = clamp(afterMs / 10, MIN_INTERVAL_MS, MAX_INTERVAL_MS);
  let lastFailure: string | undefined;
  while (!closing.aborted) {
    try {
      // A layer that was never written must not make the state folder.
      if (layer.exists) await layer.write({ kind: 'expire', afterMs });
      lastFailure = undefined;
    } catch (error) {
      if (messageOf(error) !== lastFailure && !closing.aborted) {
        log.error({ source: layer.name }, `Could not expire features: ${messageOf(error)}`);
      }
      lastFailure = messageOf(error);
    }
    await pause(interval);
  }
}

import { constants, type NodeGCPerformanceDetail, PerformanceObserver } from 'node:perf_hooks';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/** More than the 64 MB of new buffers at which V8 starts to mark. */
const BALLAST_BYTES = 80 * 2 ** 20;
const PATIENCE_MS = 2000;

let collect: (() => void) | undefined;

/** Stops this thread until its garbage is collected. */
export function collectGarbage(): void {
  if (!collect) {
    setFlagsFromString('--expose-gc');
    collect = runInNewContext('gc') as () => void;
  }
  collect();
}

/**
 * Has this thread collect soon. Shared buffers exert no pressure on the collector, and one is freed
 * only when every thread that has seen it has collected.
 *
 * A forced collection is the last resort: it stops the request thread while it marks a full tile
 * cache, and costs a worker its optimised code. An ordinary buffer supplies the missing pressure,
 * and V8 then marks in the background. Nothing touches that buffer, so it takes no memory.
 */
export function collectInSteps(): Promise<void> {
  return new Promise((resolve) => {
    let marking = false;
    const finish = (): void => {
      observer.disconnect();
      clearTimeout(impatience);
      resolve();
    };
    const observer = new PerformanceObserver((list) => {
      for (const entry of list.getEntries()) {
        const { kind } = Reflect.get(entry, 'detail') as NodeGCPerformanceDetail;
        if (kind === constants.NODE_PERFORMANCE_GC_INCREMENTAL) marking = true;
        if (kind === constants.NODE_PERFORMANCE_GC_MAJOR && marking) finish();
      }
    });
    const impatience = setTimeout(() => {
      collectGarbage();
      finish();
    }, PATIENCE_MS).unref();
    observer.observe({ entryTypes: ['gc'] });
    new ArrayBuffer(BALLAST_BYTES);
  });
}

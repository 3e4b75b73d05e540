import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Install, SnapshotList } from '../../../server/live/snapshot-list.js';
import { cutTile } from '../../../workers/cut/cut.js';
import { encodeLines, storedLine } from '../../../workers/live/lines.js';
import * as tasks from '../../../workers/live/snapshots.js';
import { anyCrowd, anyFeature, anyId, Model, TILES } from './model.js';

const step = fc.oneof(
  { weight: 3, arbitrary: fc.record({ upsert: fc.array(anyFeature, { minLength: 1 }) }) },
  { weight: 6, arbitrary: fc.record({ upsert: anyCrowd }) },
  { weight: 2, arbitrary: fc.record({ remove: fc.uniqueArray(anyId, { selector: String }) }) },
  { weight: 4, arbitrary: fc.record({ runMerge: fc.nat() }) },
  { weight: 4, arbitrary: fc.record({ install: fc.nat() }) },
);

const bytesOf = (layer) =>
  TILES.map((tile) => Buffer.from(cutTile(layer, tile).bytes).toString('base64'));

test('tiles have the bytes of a fresh load, wherever writes fall among the steps of merges', async () => {
  let installs = 0;
  const property = fc.asyncProperty(
    fc.array(step, { maxLength: 35, size: 'max' }),
    async (steps) => {
      // The real tasks, on copies as a thread gets them, but at moments that the test chooses.
      const run = async (task, input) => structuredClone(tasks[task](structuredClone(input)));
      const unstarted: (() => void)[] = [];
      const finished: Install[] = [];
      const runInBackground = (task, input) =>
        new Promise((resolve) => unstarted.push(() => resolve(run(task, input))));
      const list = new SnapshotList({ build: {} }, { run, runInBackground, drop() {} });
      const model = new Model();
      const take = <T>(items: T[], choice: number) => items.splice(choice % items.length, 1)[0];
      let before: { layer; bytes: string[] } | undefined;

      for (const [version, { upsert, remove, runMerge, install }] of steps.entries()) {
        const lines = [
          ...model
            .upsert(upsert ?? [])
            .map((entry) => ({ ...entry, feature: JSON.stringify(entry.feature) })),
          ...(remove ?? []).map((id) => ({ key: String(id), serial: 0, feature: '' })),
        ];
        model.delete(remove ?? []);
        if (lines.length > 0)
          await list.apply([encodeLines(lines.map((line) => storedLine({ ...line, version })))]);
        if (runMerge !== undefined) take(unstarted, runMerge)?.();
        await new Promise(setImmediate);
        if (install !== undefined && finished.length > 0) {
          await take(finished, install)();
          installs++;
        }
        for (let merge; (merge = list.startMerge());)
          void merge.then((done) => finished.push(done));

        const fresh = model.load('layer', { tolerance: 0 });
        const layer = { ...fresh, ...list.data };
        const bytes = bytesOf(layer);
        expect(bytes).toEqual(bytesOf(fresh));
        // A cut that began before the step sees nothing of it.
        if (before) expect(bytesOf(before.layer)).toEqual(before.bytes);
        before = { layer, bytes };
      }
    },
  );
  await fc.assert(property, { seed: 3, numRuns: 30 });
  expect(installs).toBeGreaterThan(10);
});

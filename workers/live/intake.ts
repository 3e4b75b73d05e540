import { UserError } from '../common/errors.js';
import type { FeatureId } from '../common/layer.js';
import type { ParsedWrite, WriteInput } from '../common/live/tasks.js';
import { type Batch, type LayerReader, located, type RawFeature } from '../read/reader.js';
import type { Sink } from '../read/scan.js';
import { hasParts } from '../snapshot/split.js';
import { textToStore } from './feature-text.js';
import { givenId, newId } from './ids.js';
import { encodeLines, shared, type WrittenLine, writtenLine } from './lines.js';
import { rankOf } from './rank.js';

/** Checks the features of a body as they are parsed, and keeps only their text. */
export class Intake implements Sink {
  count = 0;
  private readonly lines = new Map<string, WrittenLine>();
  private readonly ids: FeatureId[] = [];
  private withoutGeometry = 0;
  /** It waits for the end, as a fault of the whole body explains more. */
  private fault: Error | undefined;

  constructor(
    private readonly input: WriteInput,
    private readonly layer: LayerReader,
  ) {}

  take(batch: Batch): void {
    const texts = batch.texts!();
    batch.features.forEach((feature, index) => {
      this.count++;
      if (this.fault) return;
      let given: FeatureId | undefined;
      try {
        given = givenId(feature, this.input);
        this.add(feature, given ?? newId(), texts[index]);
      } catch (error) {
        const id = given === undefined ? '' : `id ${JSON.stringify(given)}, `;
        this.fault = located(
          error,
          `feature ${this.count} (${id}${batch.placeOf(index)})`,
        ) as Error;
      }
    });
  }

  finish(): ParsedWrite {
    if (this.fault) throw this.fault;
    return {
      lines: shared(encodeLines(Array.from(this.lines.values(), writtenLine))),
      ids: JSON.stringify(this.ids),
      superseded: this.count - this.lines.size,
      withoutGeometry: this.withoutGeometry,
    };
  }

  private add(feature: RawFeature, id: FeatureId, text: string): void {
    const { scope, orderBy } = this.input;
    this.ids.push(id);
    const key = String(id);
    const earlier = this.lines.get(key);
    if (earlier && scope === 'layer') throw new UserError('an earlier feature has the same id');
    if (feature.geometry == null || !hasParts(feature.geometry)) this.withoutGeometry++;
    const rank = orderBy === undefined ? null : rankOf(feature.properties?.[orderBy], orderBy);
    if (earlier && rank !== null && rank < earlier.rank!) return;
    this.lines.set(key, { key, rank, feature: textToStore(text, feature, id, this.layer.crs) });
  }
}

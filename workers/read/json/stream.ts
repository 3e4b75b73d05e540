import { UserError } from '../../common/errors.js';
import { featureTooLarge, MAX_FEATURE_BYTES } from '../limits.js';
import { located, type Batch } from '../reader.js';
import { collectionCrs, featureWasRounded, toFeature } from './feature.js';
import { cutOff, parseJson, syntaxFault, type JsonObject } from './parse.js';
import { findEnd, type ScanOptions } from './scan.js';
import { TextWindow } from '../text-window.js';

/** Small enough that a run's objects die young. */
const RUN_LENGTH = 32 * 1024;

const NOT_SPACE = /\S/g;
/* eslint-disable no-control-regex -- RFC 8142 puts a record separator before each feature. */
const NOT_SEPARATOR = /[^\s\x1e,]/g;
const GAP_IN_ARRAY = /\s*,\s*\{/y;
const GAP_IN_SEQUENCE = /[ \r]*\n[\s\x1e]*\{/y;
const LINE_BREAKS = /\n[\s\x1e]*/;
/* eslint-enable no-control-regex */

/**
 * Streams the features of a FeatureCollection, of a bare array, or of a sequence of either or of
 * single features and geometries.
 *
 * Finding where each feature ends would take half as long as parsing it. So the parser guesses where
 * a run of features ends, and hands the whole run to `JSON.parse`: text that starts at a feature and
 * parses must end at one too. After a wrong guess or a fault, it takes that run feature by feature.
 */
export class GeoJsonStream {
  /** The `crs` member of the collection, as soon as it has been passed. */
  crs: string | undefined;
  /** Whether a FeatureCollection or an array has been met. */
  hasCollection = false;
  /** The number, from 1, of the feature that could not be read. */
  faultyFeature: number | undefined;
  private taken = 0;
  private readonly window: TextWindow;

  constructor(
    private readonly text: AsyncGenerator<string>,
    private readonly runLength = RUN_LENGTH,
  ) {
    this.window = new TextWindow(text);
  }

  async *batches(): AsyncGenerator<Batch> {
    try {
      yield* this.sequence();
    } finally {
      await this.text.return(undefined);
    }
  }

  private async *sequence(): AsyncGenerator<Batch> {
    const { window } = this;
    // The first value may be a collection of any size, so nothing is guessed about it.
    let careful = 1;
    for (let next; (next = await window.seek(NOT_SEPARATOR));) {
      if (next === '[') {
        window.at++;
        yield* this.array();
        continue;
      }
      if (next !== '{') throw this.unexpected('a GeoJSON object');
      if (careful <= 0) {
        const run = await this.guessRun(GAP_IN_SEQUENCE);
        const batch = this.takeRun(run, (text) => text.split(LINE_BREAKS).map(parseFeature));
        if (batch) yield batch;
        else careful = run.length || this.runLength;
        continue;
      }
      const text = await this.peek({ stopAtFeatures: true });
      if (text.endsWith('[') && findEnd(text, 0, { stopAtFeatures: true }) > 0) {
        yield* this.collection(text);
      } else {
        careful -= text.length;
        yield this.takeFeature(text);
      }
    }
  }

  private async *collection(head: string): AsyncGenerator<Batch> {
    const earlier = this.hasCollection ? { crs: this.crs } : undefined;
    let crs = this.takeMembers('', head, ']}');
    this.crs = crs ?? this.crs;
    yield* this.array();
    crs = this.takeMembers('{"features":[]', await this.peek({ depth: 1 }), '') ?? crs;
    if (earlier && earlier.crs !== crs) {
      throw this.here(new UserError('the collections differ in their CRS; give each its own file'));
    }
    this.crs = crs;
  }

  /** Starts after the opening bracket. */
  private async *array(): AsyncGenerator<Batch> {
    const { window } = this;
    this.hasCollection = true;
    let careful = 0;
    let next = await window.seek(NOT_SPACE);
    while (next !== ']') {
      if (next !== '{') throw this.unexpected('a feature');
      if (careful <= 0) {
        const run = await this.guessRun(GAP_IN_ARRAY);
        const batch = this.takeRun(run, parseFeatures);
        if (batch) yield batch;
        else careful = run.length || this.runLength;
      }
      if (careful > 0) {
        const text = await this.peek();
        careful -= text.length;
        yield this.takeFeature(text);
      }
      next = await window.seek(NOT_SPACE);
      if (next === ']') break;
      if (next !== ',') throw this.unexpected('a comma or "]"');
      window.at++;
      next = await window.seek(NOT_SPACE);
    }
    window.at++;
  }

  /** The text up to the first likely end of a feature past the length of a run, or '' if none. */
  private async guessRun(gap: RegExp): Promise<string> {
    const { window } = this;
    do {
      const { text, at } = window;
      let brace = text.indexOf('}', at + this.runLength);
      for (let tries = 0; brace >= 0; brace = text.indexOf('}', brace + 1)) {
        gap.lastIndex = brace + 1;
        if (gap.test(text)) return brace - at < MAX_FEATURE_BYTES ? text.slice(at, brace + 1) : '';
        if (++tries > 100) return '';
      }
    } while (window.unread <= MAX_FEATURE_BYTES && (await window.extend(MAX_FEATURE_BYTES)));
    return '';
  }

  private takeRun(run: string, parse: (text: string) => unknown[]): Batch | undefined {
    if (!run) return undefined;
    try {
      return this.take(run, parse(run));
    } catch {
      return undefined;
    }
  }

  private takeFeature(text: string): Batch {
    try {
      return this.take(text, [parseFeature(text)]);
    } catch (error) {
      this.faultyFeature = this.taken + 1;
      throw this.faultIn(text, error);
    }
  }

  private take(text: string, values: unknown[]): Batch {
    const features = values.map(toFeature);
    const start = this.window.at;
    const placeAt = this.window.placeFinder();
    this.window.at += text.length;
    this.taken += features.length;
    return {
      features,
      placeOf(index) {
        let at = 0;
        for (let passed = 0; passed < index; passed++) at = text.indexOf('{', findEnd(text, at));
        return placeAt(start + at);
      },
      texts() {
        if (features.length === 1) return [text];
        let end = 0;
        return features.map(() => text.slice(text.indexOf('{', end), (end = findEnd(text, end))));
      },
    };
  }

  /** Consumes the members of a collection on one side of its features, and returns their CRS. */
  private takeMembers(before: string, text: string, after: string): string | undefined {
    const whole = before + text + after;
    try {
      const crs = collectionCrs(parseJson<JsonObject>(whole, () => false));
      this.window.at += text.length;
      return crs;
    } catch (error) {
      throw this.faultIn(whole, error, before.length);
    }
  }

  /** The text of the next value, which is not consumed. */
  private async peek(options?: ScanOptions): Promise<string> {
    const { window } = this;
    for (;;) {
      let end: number;
      try {
        end = findEnd(window.text, window.at, options);
      } catch (error) {
        throw this.here(error);
      }
      if ((end < 0 ? window.unread : end - window.at) > MAX_FEATURE_BYTES) {
        throw this.here(featureTooLarge());
      }
      if (end >= 0) return window.text.slice(window.at, end);
      // What never ends is left for the parser, which knows a cut from a missing bracket.
      if (!(await window.extend(MAX_FEATURE_BYTES))) return window.text.slice(window.at);
    }
  }

  private faultIn(text: string, error: unknown, offset = 0): unknown {
    const fault = syntaxFault(error, text);
    return this.here(fault.error, Math.max(fault.index - offset, 0));
  }

  private unexpected(expected: string): unknown {
    const found = /^.{0,20}/.exec(this.window.text.slice(this.window.at))?.[0];
    if (!found) return this.here(cutOff());
    return this.here(
      new UserError(`not valid JSON: expected ${expected} at ${JSON.stringify(found)}`),
    );
  }

  private here(error: unknown, offset = 0): unknown {
    return located(error, this.window.placeFinder()(this.window.at + offset));
  }
}

function parseFeature(text: string): unknown {
  return parseJson(text, featureWasRounded);
}

function parseFeatures(text: string): unknown[] {
  return parseJson<unknown[]>(`[${text}]`, (values) => values.filter(featureWasRounded).length > 0);
}

import { FilterError } from './error.js';
import { isKeyword, type Token, tokenize } from './tokens.js';
import type { Comparison, Filter, Operand } from './tree.js';

const MAX_FILTER_LENGTH = 8192;
const MAX_FILTER_DEPTH = 32;
const MAX_FILTER_CONDITIONS = 128;

const COMPARISONS: readonly Comparison[] = ['=', '<>', '<', '<=', '>', '>='];
const INSTANTS = {
  DATE: { form: /^\d{4}-\d\d-\d\d$/, example: '2024-05-31' },
  TIMESTAMP: { form: /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$/, example: '2024-05-31T12:00:00Z' },
};

/** Reads CQL2 text (OGC 21-065r2). Throws a `FilterError` that points at the first fault. */
export function parseFilter(text: string): Filter {
  if (text.length > MAX_FILTER_LENGTH) {
    throw new FilterError(`the limit is ${MAX_FILTER_LENGTH} characters`, MAX_FILTER_LENGTH);
  }
  // PostgreSQL has no such character, and a filter should mean the same to every source.
  if (text.includes('\0')) throw new FilterError('unexpected null character', text.indexOf('\0'));
  return new Parser(tokenize(text)).whole();
}

/** Recursive descent, with one method for each level of precedence: OR, AND, NOT, a condition. */
class Parser {
  private position = 0;
  private depth = 0;
  private conditions = 0;

  constructor(private readonly tokens: Token[]) {}

  whole(): Filter {
    const filter = this.either();
    if (this.next.kind !== 'end') this.fail('AND, OR or the end');
    return filter;
  }

  private either(): Filter {
    const terms = this.separated('OR', () => this.both());
    return terms.length > 1 ? { type: 'or', terms } : terms[0];
  }

  private both(): Filter {
    const terms = this.separated('AND', () => this.factor());
    return terms.length > 1 ? { type: 'and', terms } : terms[0];
  }

  private factor(): Filter {
    if (this.take('NOT')) return { type: 'not', term: this.nested(() => this.factor()) };
    if (this.take('(')) return this.closed(() => this.either());
    if (++this.conditions > MAX_FILTER_CONDITIONS) {
      const reason = `the limit is ${MAX_FILTER_CONDITIONS} conditions; a list after IN counts as one`;
      throw new FilterError(reason, this.next.at);
    }
    return this.condition(this.operand());
  }

  private condition(operand: Operand): Filter {
    const operator = this.take('!=') ? '<>' : COMPARISONS.find((symbol) => this.take(symbol));
    if (operator) return { type: 'compare', operator, left: operand, right: this.operand() };

    const isNullTest = this.take('IS');
    const negated = this.take('NOT');
    if (isNullTest) this.expect('NULL');
    const term: Filter | undefined = isNullTest ? { type: 'isNull', operand } : this.test(operand);
    if (term) return negated ? { type: 'not', term } : term;
    if (negated) this.fail('IN, BETWEEN or LIKE');
    if (operand.type === 'literal' && typeof operand.value === 'boolean') {
      return { type: 'constant', value: operand.value };
    }
    return this.fail('a comparison (=, <>, <, <=, >, >=, IN, BETWEEN, LIKE or IS NULL)');
  }

  private test(operand: Operand): Filter | undefined {
    if (this.take('LIKE')) return { type: 'like', operand, pattern: this.pattern() };
    if (this.take('IN')) {
      this.expect('(');
      const list = this.closed(() => this.separated(',', () => this.operand()));
      return { type: 'in', operand, list };
    }
    if (!this.take('BETWEEN')) return undefined;
    const low = this.operand();
    this.expect('AND');
    return { type: 'between', operand, low, high: this.operand() };
  }

  private pattern(): Operand {
    if (this.call('CASEI')) return { type: 'casei', operand: this.closed(() => this.pattern()) };
    const { kind, value, at } = this.next;
    if (kind !== 'text') this.fail('a pattern in single quotes');
    if (value.replaceAll('\\\\', '').endsWith('\\')) {
      throw new FilterError('a pattern cannot end in a lone backslash; double it', at);
    }
    return this.operand();
  }

  private operand(): Operand {
    if (this.call('CASEI')) return { type: 'casei', operand: this.closed(() => this.operand()) };
    if (this.call('DATE')) return this.closed(() => this.instant('DATE'));
    if (this.call('TIMESTAMP')) return this.closed(() => this.instant('TIMESTAMP'));
    if (this.take('TRUE')) return { type: 'literal', value: true };
    if (this.take('FALSE')) return { type: 'literal', value: false };

    const { kind, value, at } = this.next;
    if (this.take('NULL')) throw new FilterError('test for a missing value with IS NULL', at);
    if (kind === 'symbol' || kind === 'end' || (kind === 'word' && isKeyword(value))) {
      this.fail('a field or a value');
    }
    this.position++;
    if (kind === 'text') return { type: 'literal', value };
    if (kind === 'number') {
      if (!Number.isFinite(Number(value))) throw new FilterError('this number is too large', at);
      return { type: 'literal', value: Number(value) };
    }
    if (this.take('(')) {
      throw new FilterError('the only functions are CASEI, DATE and TIMESTAMP', at);
    }
    return { type: 'field', name: value, at };
  }

  private instant(name: keyof typeof INSTANTS): Operand {
    const { form, example } = INSTANTS[name];
    const { kind, value } = this.next;
    // A day that does not exist, such as 30 February, comes back as another.
    const exists = new Date(value).toJSON()?.startsWith(value.slice(0, 10));
    if (kind !== 'text' || !form.test(value) || !exists) this.fail(`text such as '${example}'`);
    this.position++;
    return { type: 'literal', value, ...(name === 'TIMESTAMP' && { isInstant: true }) };
  }

  private get next(): Token {
    return this.tokens[this.position];
  }

  private take(expected: string): boolean {
    const { kind, value } = this.next;
    const found = (kind === 'word' || kind === 'symbol') && value.toUpperCase() === expected;
    if (found) this.position++;
    return found;
  }

  private expect(expected: string): void {
    if (!this.take(expected)) this.fail(/\w/.test(expected) ? expected : `"${expected}"`);
  }

  /** Takes a function's name and bracket. With no bracket the word is left, as it names a field. */
  private call(name: string): boolean {
    const start = this.position;
    if (this.take(name) && this.take('(')) return true;
    this.position = start;
    return false;
  }

  private separated<T>(separator: string, read: () => T): T[] {
    const items = [read()];
    while (this.take(separator)) items.push(read());
    return items;
  }

  private closed<T>(read: () => T): T {
    const inner = this.nested(read);
    this.expect(')');
    return inner;
  }

  private nested<T>(read: () => T): T {
    if (++this.depth > MAX_FILTER_DEPTH) {
      throw new FilterError(`the limit is ${MAX_FILTER_DEPTH} levels of nesting`, this.next.at);
    }
    const inner = read();
    this.depth--;
    return inner;
  }

  private fail(expected: string): never {
    const { kind, value, at } = this.next;
    const found = kind === 'end' ? 'the end' : JSON.stringify(value.slice(0, 40));
    throw new FilterError(`expected ${expected}, found ${found}`, at);
  }
}

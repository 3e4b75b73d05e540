import { countLineBreaks } from './text.js';

/** The part of a stream of text that is being parsed. */
export class TextWindow {
  text = '';
  /** The first character that has not been consumed. */
  at = 0;
  private ended = false;
  private firstLine = 1;

  constructor(private readonly source: AsyncIterator<string>) {}

  get unread(): number {
    return this.text.length - this.at;
  }

  /**
   * Drops what is consumed and doubles the rest, so that starting a search again after each call
   * takes linear time in all. `at` moves with the text. Returns false if there is no more.
   */
  async extend(maxLength: number): Promise<boolean> {
    const pieces = [this.text.slice(this.at)];
    const wanted = Math.max(Math.min(this.unread, maxLength - this.unread), 1);
    let added = 0;
    while (added < wanted && !this.ended) {
      const next = await this.source.next();
      if (next.done) this.ended = true;
      else added += pieces[pieces.push(next.value) - 1].length;
    }
    if (added === 0) return false;
    this.firstLine += countLineBreaks(this.text.slice(0, this.at));
    this.text = pieces.join('');
    this.at = 0;
    return true;
  }

  /** Moves to the next match of a global pattern and returns its character, or '' at the end. */
  async seek(pattern: RegExp): Promise<string> {
    do {
      pattern.lastIndex = this.at;
      if (pattern.test(this.text)) return this.text[(this.at = pattern.lastIndex - 1)];
      this.at = this.text.length;
    } while (await this.extend(Infinity));
    return '';
  }

  /** Names the line of an index in the present text, even after the window has moved on. */
  placeFinder(): (index: number) => string {
    const { text, firstLine } = this;
    return (index) => `line ${firstLine + countLineBreaks(text.slice(0, index))}`;
  }
}

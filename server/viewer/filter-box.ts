import { messageOf } from '../../workers/common/errors.js';
import { spellName } from '../../workers/common/filter/tokens.js';
import { formatWhole } from '../format.js';
import { readSetting, writeSetting } from './address.js';
import { getJson } from './api.js';
import { element } from './dom.js';
import type { MapSource } from './map-source.js';

const TYPING_PAUSE_MS = 500;
const PLACE = /^in the filter at character (\d+): (.*)$/is;

/** Applies a filter as it is typed. While the text is at fault, the map keeps the last good one. */
export function filterBox(source: MapSource): HTMLElement {
  const setting = `filter.${source.name}`;
  const noteId = `filter-note-${source.path}`;
  const [example = 'name'] = source.fieldNames('fields');
  const input = element('input', {
    class: 'code',
    placeholder: `${spellName(example)} IS NOT NULL`,
    spellcheck: 'false',
    autocapitalize: 'off',
    'aria-describedby': noteId,
  });
  const note = element('div', { id: noteId, class: 'filter-note', role: 'status' });

  const apply = async (): Promise<void> => {
    const text = input.value;
    const filter = text.trim() ? text : undefined;
    const fault = await getJson(source.path, { filter }).then(() => undefined, messageOf);
    if (text !== input.value) return;
    input.ariaInvalid = String(fault !== undefined);
    note.replaceChildren(...(fault === undefined ? [] : describeFault(text, fault)));
    if (fault !== undefined) return;

    source.filter = filter;
    source.filteredOverview = undefined;
    writeSetting(setting, filter ?? '');
    source.draw();
    // Not every source that can filter can count.
    const stats = filter && (await source.stats({ filter, fields: '' }).catch(() => undefined));
    if (!stats || text !== input.value) return;
    source.filteredOverview = stats;
    source.draw();
    const count = stats.featureCount;
    const matches = count === 1 ? '1 feature matches' : `${formatWhole(count)} features match`;
    note.textContent = (stats.estimated ? 'About ' : '') + matches;
  };

  let timer: number | undefined;
  const applyAfter = (delayMs: number): void => {
    clearTimeout(timer);
    timer = setTimeout(() => void apply(), delayMs);
  };
  input.addEventListener('input', () => applyAfter(TYPING_PAUSE_MS));
  input.addEventListener('keydown', ({ key }) => key === 'Enter' && applyAfter(0));
  input.value = readSetting(setting) ?? '';
  source.filter = input.value || undefined;
  if (input.value) void apply();
  return element('div', {}, element('label', { class: 'field' }, 'Filter', input), note);
}

/** Repeats the text around the fault, with its place marked. */
function describeFault(text: string, message: string): HTMLElement[] {
  const [, place, reason = message] = PLACE.exec(message) ?? [];
  const account = element('p', { class: 'error' }, reason);
  if (!place) return [account];
  const at = Number(place) - 1;
  const [culprit] = /^\S*/.exec(text.slice(at))!;
  const after = at + culprit.length;
  const excerpt = element(
    'p',
    { class: 'code' },
    text.slice(Math.max(at - 24, 0), at),
    element('mark', {}, culprit || ' '),
    text.slice(after, after + 12),
  );
  return [excerpt, account];
}

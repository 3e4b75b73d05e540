import { joinFields } from '../../workers/common/field-list.js';
import { FieldTally } from '../../workers/common/field-stats.js';
import type { Value } from '../../workers/common/layer.js';
import type { FieldStats } from '../../workers/common/query.js';
import { formatWhole } from '../format.js';
import { colourBy, type LegendEntry } from '../style/colouring.js';
import { readSetting, writeSetting } from './address.js';
import { element, swatch } from './dom.js';
import type { MapSource } from './map-source.js';

interface Survey {
  field: FieldStats;
  featureCount: number;
  /** Whether it covers only the tiles in view. */
  isSample?: boolean;
}

/** Chooses the field that a source is coloured by, and shows the legend. */
export class ColourPicker {
  readonly element: HTMLElement;
  private readonly select = element('select');
  private readonly legend = element('ul', { class: 'legend', 'aria-label': 'Legend' });
  private survey?: Survey;

  constructor(private readonly source: MapSource) {
    const label = element('label', { class: 'field' }, 'Colour by', this.select);
    this.element = element('div', {}, label, this.legend);
    this.select.addEventListener('change', () => {
      writeSetting(`colour.${source.name}`, this.select.value);
      void this.choose();
    });
    this.refresh();
  }

  /** Takes in the source's present fields, and its values unless the colours are to stay. */
  refresh(keepsColours = false): void {
    const { source, select } = this;
    const names = [...source.fieldNames('fields'), ...source.fieldNames('other_fields')];
    const chosen = readSetting(`colour.${source.name}`);
    const options = names.map((name) => new Option(name, name, false, name === chosen));
    // Replacing the options would close the list under the user's hand.
    if (document.activeElement !== select)
      select.replaceChildren(new Option('One colour', ''), ...options);
    if (!keepsColours && (select.value || this.survey)) void this.choose();
  }

  paint(): void {
    const { source, survey } = this;
    source.colouredBy = survey && {
      field: survey.field.name,
      colouring: colourBy(survey.field, survey.featureCount, source.theme),
    };
    this.legend.replaceChildren(...(source.colouredBy?.colouring.legend.map(rowOf) ?? []));
    if (survey?.isSample) {
      this.legend.append(element('li', { class: 'muted' }, 'From the tiles that were in view'));
    }
    source.draw();
  }

  private async choose(): Promise<void> {
    const name = this.select.value;
    const survey = name ? await surveyField(this.source, name) : undefined;
    if (name !== this.select.value) return;
    this.survey = survey;
    this.paint();
  }
}

async function surveyField(source: MapSource, name: string): Promise<Survey> {
  const stats = await source.stats({ fields: joinFields([name]) }).catch(() => undefined);
  if (stats?.fields.length) return { field: stats.fields[0], featureCount: stats.featureCount };

  const { map } = source;
  if (!map.loaded()) await map.once('idle');
  const features = source.layerNames.flatMap((sourceLayer) =>
    map.querySourceFeatures(source.name, { sourceLayer }),
  );
  const counts = new Map<Value, number>();
  for (const { properties } of features) {
    if (!Object.hasOwn(properties, name)) continue;
    const value = properties[name] as Value;
    counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  const tally = new FieldTally();
  counts.forEach((count, value) => tally.add(value, count));
  return { field: tally.describe(name), featureCount: features.length, isSample: true };
}

function rowOf({ colour, label, count }: LegendEntry): HTMLElement {
  return element(
    'li',
    {},
    swatch(colour),
    element('span', { class: 'label', title: label }, label),
    count !== undefined && element('span', { class: 'muted' }, formatWhole(count)),
  );
}

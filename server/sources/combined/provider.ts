/** Combinations: those that the configuration names, and any `a,b` in a URL. */
import { LRUCache } from 'lru-cache';
import { UserError } from '../../../workers/common/errors.js';
import { defaultSettings, type SourceSpec } from '../../config/source-schema.js';
import type { Context } from '../../context.js';
import type { Provider } from '../kinds.js';
import { refuseCutSettings } from '../ready-made.js';
import type { Source, SourceChange } from '../source.js';
import { CombinedSource } from './source.js';

const MAX_MEMBERS_IN_URL = 64;
const UNNAMED_KEPT = 1000;

export function open(specs: SourceSpec[], context: Context): Promise<Provider> {
  const { catalog } = context;
  for (const spec of specs) {
    refuseCutSettings(spec.name!, spec, 'set that on the sources that it combines');
    refuseCycle([spec.name!], specs);
  }
  const named = specs.map((spec) => new CombinedSource(spec.name!, spec.combine!, spec, context));
  named.forEach((source) => catalog.add(source));

  const settings = defaultSettings();
  const unnamed = new LRUCache<string, CombinedSource>({
    max: UNNAMED_KEPT,
    memoMethod: (name) => new CombinedSource(name, name.split(','), settings, context),
  });
  catalog.combine = (members) => {
    if (members.length <= MAX_MEMBERS_IN_URL)
      return unnamed.memo(members.map(({ name }) => name).join());
    throw new UserError(
      `a URL may join ${MAX_MEMBERS_IN_URL} sources; give more a name with "combine"`,
    );
  };

  // Clients follow `a,b` through its members, but know a named combination by its name alone.
  const versions = new Map<Source, number>();
  const passOn = ({ name }: Source, change?: SourceChange): void => {
    for (const source of named.filter(({ memberNames }) => memberNames.includes(name))) {
      const version = (versions.get(source) ?? 0) + 1;
      versions.set(source, version);
      catalog.announce(source, { version, boxes: change?.boxes });
    }
  };
  catalog.on('change', passOn).on('remove', passOn);

  return Promise.resolve({
    loaded: Promise.all(named.map((source) => checkAtStart(source, context))).then(() => {}),
    close() {
      catalog.off('change', passOn).off('remove', passOn);
      named.forEach((source) => catalog.remove(source));
      return Promise.resolve();
    },
  });
}

function refuseCycle(path: string[], specs: SourceSpec[]): void {
  for (const member of specs.find(({ name }) => name === path.at(-1))?.combine ?? []) {
    if (path.includes(member)) {
      throw new UserError(
        `the source "${member}" combines itself: ${[...path, member].join(' → ')}`,
      );
    }
    refuseCycle([...path, member], specs);
  }
}

/** A mistake in the configuration stops the start. A member that has failed speaks for itself. */
async function checkAtStart(source: CombinedSource, { catalog }: Context): Promise<void> {
  await source.settled();
  const { status } = source;
  const isMissingMember = source.memberNames.some(
    (name) => !catalog.get(name) && !catalog.mayYetHave(name),
  );
  if (status.state === 'failed' && (status.fault || isMissingMember)) {
    throw new UserError(`the source "${source.name}" cannot be served: ${status.error}`);
  }
}

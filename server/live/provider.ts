import { messageOf, UserError } from '../../workers/common/errors.js';
import { defaultSettings, type SourceSpec } from '../config/source-schema.js';
import type { Context } from '../context.js';
import { pause } from '../pause.js';
import type { Provider } from '../sources/kinds.js';
import { faultOfName } from '../sources/names.js';
import { Builders } from './builders.js';
import { expireFeatures } from './expiry.js';
import { type LayerParts, LiveLayer } from './layer.js';
import { storeFor } from './open-store.js';
import { noLayer } from './refusals.js';
import type { LiveStore } from './store.js';

const MAX_NAME_LENGTH = 128;
const RETRY_MS = 1000;

export async function open(specs: SourceSpec[], context: Context): Promise<Provider> {
  const layers = new LiveLayers(await storeFor(context.config.state, context), context);
  try {
    await layers.open(specs);
  } catch (error) {
    await layers.close();
    throw error;
  }
  return (context.live = layers);
}

interface Held {
  layer: LiveLayer;
  users: number;
}

/** Keeps in the catalog the live layers that are configured, and those that the store holds. */
export class LiveLayers implements Provider, LayerParts {
  readonly builders: Builders;
  loaded: Promise<void> = Promise.resolve();
  private readonly held = new Map<string, Held>();
  private readonly warned = new Set<string>();

  constructor(
    readonly store: LiveStore,
    private readonly context: Context,
  ) {
    this.builders = new Builders(context.pools);
  }

  async open(specs: SourceSpec[]): Promise<void> {
    const { catalog, follow } = this.context;
    // A configured layer has a user for good.
    const configured = specs.map(({ name }) => this.hold(name!).layer);
    configured.forEach((layer) => catalog.add(layer));
    await this.store.open((name) => void this.load(name).catch(() => {}));

    const names = configured.map(({ name }) => name);
    const first = this.listStored();
    this.loaded = this.loadAll(names, first);
    this.loaded.catch(() => {});
    // Stored layers keep their names before any file is given one.
    await first.catch(() => {});
    if (follow) configured.forEach((layer) => expireFeatures(layer, this.context));
  }

  /** Lends the layer that a write names. Unless it may `create` the layer, that must exist. */
  async use<T>(name: string, create: boolean, work: (layer: LiveLayer) => Promise<T>): Promise<T> {
    const { catalog } = this.context;
    if (!catalog.get(name)) await catalog.discovery;
    if (this.isOfAnotherKind(name)) {
      throw new UserError(
        `the source "${name}" is read-only; only live layers take writes`,
        'read-only',
      );
    }
    const fault =
      name.length > MAX_NAME_LENGTH
        ? `a name may have ${MAX_NAME_LENGTH} characters at most`
        : faultOfName(name);
    if (fault && !catalog.get(name)) throw new UserError(fault);

    const held = this.hold(name);
    try {
      // Another replica may have made it a moment ago.
      if (!create && !catalog.get(name)) await held.layer.catchUp();
      if (!create && !catalog.get(name)) throw noLayer(name);
      return await work(held.layer);
    } finally {
      this.letGo(held);
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.held.values()].map(({ layer }) => layer.close()));
    await this.store.close();
  }

  /** Puts the stored layers in the catalog, still loading. */
  private async listStored(): Promise<string[]> {
    const names = (await this.store.list()).filter((name) => this.mayServe(name));
    for (const name of names) {
      const held = this.hold(name);
      if (!this.context.catalog.get(name)) this.context.catalog.add(held.layer);
      this.letGo(held);
    }
    return names;
  }

  /** A database that is away at the start is waited for, and holds up no other source. */
  private async loadAll(configured: string[], firstList: Promise<string[]>): Promise<void> {
    const { catalog, closing, log, follow } = this.context;
    const absence = { mayAddSources: true };
    for (let list = firstList; ; list = this.listStored()) {
      try {
        const names = new Set([...configured, ...(await list)]);
        catalog.awaited.delete(absence);
        return void (await Promise.all([...names].map((name) => this.load(name))));
      } catch (error) {
        if (!follow || !(error instanceof UserError && error.fault === 'unavailable')) throw error;
        catalog.awaited.add(absence);
        if (list === firstList) log.warn(`Live layers are not loaded yet: ${messageOf(error)}`);
        for (const { layer } of this.held.values()) {
          if (layer.status.state === 'loading') layer.fail(error.message);
        }
        await pause(RETRY_MS);
        if (closing.aborted) return;
      }
    }
  }

  private async load(name: string): Promise<void> {
    if (!this.mayServe(name)) return;
    const held = this.hold(name);
    try {
      await held.layer.catchUp();
    } finally {
      this.letGo(held);
    }
  }

  private hold(name: string): Held {
    let held = this.held.get(name);
    if (!held) {
      const { sources } = this.context.config;
      const settings = Object.hasOwn(sources, name) ? sources[name] : defaultSettings();
      const layer = new LiveLayer(name, settings, this.context, this, () => this.list(layer));
      this.held.set(name, (held = { layer, users: 0 }));
    }
    held.users++;
    return held;
  }

  /** A layer that has yet to be read is kept, as it is still trying. */
  private letGo(held: Held): void {
    const { layer } = held;
    const isTrying = layer.status.state === 'failed';
    if (--held.users > 0 || isTrying || this.context.catalog.get(layer.name) === layer) return;
    this.held.delete(layer.name);
    void layer.close();
  }

  private list(layer: LiveLayer): void {
    const { catalog } = this.context;
    if (!layer.exists && !layer.settings.live) catalog.remove(layer);
    else if (this.mayServe(layer.name) && !catalog.get(layer.name)) catalog.add(layer);
  }

  private isOfAnotherKind(name: string): boolean {
    const { catalog, config } = this.context;
    if (Object.hasOwn(config.sources, name)) return !config.sources[name].live;
    const source = catalog.resolve(name);
    return source !== undefined && !(source instanceof LiveLayer);
  }

  private mayServe(name: string): boolean {
    if (!this.isOfAnotherKind(name)) return true;
    if (!this.warned.has(name)) {
      this.context.log.warn(
        `The stored live layer "${name}" is not served: another source has its name`,
      );
    }
    this.warned.add(name);
    return false;
  }
}

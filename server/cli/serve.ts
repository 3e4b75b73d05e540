import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import type { Config } from '../config/schema.js';
import type { Context } from '../context.js';
import { addConfigFlags, configOf } from './options.js';
import { loadsBar, showBar } from './progress-bar.js';

const URLS_SHOWN = 10;
/** Time to set the loader threads going, so that they work while this one imports Express. */
const HEAD_START_MS = 100;

export function serveCommand(): Command {
  const command = new Command('serve')
    .description('Serve files, folders, URLs and PostGIS databases as vector tiles.')
    .argument('[inputs...]', 'Files, folders, http(s) URLs and postgresql:// URLs.');
  return addConfigFlags(command).action(async (inputs: string[]) => {
    await serve(await configOf(command, inputs));
  });
}

async function serve(config: Config): Promise<void> {
  const stopSignal = nextStopSignal();
  const [{ Engine }, { createLog }] = await Promise.all([
    import('../engine.js'),
    import('../log.js'),
  ]);
  // A log whose reader has gone is no reason to stop serving.
  process.stdout.on('error', () => {});
  const log = await createLog(config);
  const engine = new Engine(config, log);
  await Promise.race([engine.discovered, sleep(HEAD_START_MS)]);
  const { listen } = await import('../http/listener.js');
  const listener = await listen(engine.context, config.port, config.host);

  const { url } = listener;
  log.info({ url }, `Listening on ${url}`);
  if (!listener.isOnLoopback && !config.cors) {
    log.info('Pages on other sites cannot read these tiles; allow them with --cors ORIGIN');
  }
  const hideBar = showBar(() => loadsBar(engine.context));
  const ready = engine.ready.then(() => sayReady(engine.context, config.public_url ?? url));
  await Promise.race([stopSignal, ready.then(() => stopSignal)]).finally(hideBar);

  log.info('Shutting down');
  engine.beginShutdown();
  await sleep(config.shutdown_delay);
  await listener.close();
  await engine.close();
  // A download or a connection that is still being made must not keep us.
  process.stdout.write('', () => process.exit(0));
}

/** After it, signals have their usual effect again: a second Ctrl-C stops us at once. */
function nextStopSignal(): Promise<void> {
  return new Promise((resolve) => {
    const stop = (): void => {
      process.off('SIGINT', stop);
      resolve();
    };
    process.on('SIGINT', stop).on('SIGTERM', stop);
  });
}

function sayReady({ catalog, log }: Context, url: string): void {
  const served = catalog.list().filter(({ status }) => status.state === 'ready');
  if (served.length === 0) log.warn('No source is being served yet');
  if (served.length <= URLS_SHOWN) {
    for (const { name } of served) {
      log.info({ source: name }, `Tiles: ${url}/${encodeURIComponent(name)}/{z}/{x}/{y}`);
    }
  }
  log.info({ sources: served.length }, `Ready: view at ${url}/ or list at ${url}/catalog`);
}

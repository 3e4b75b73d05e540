import type { TestServer } from './server.js';

/** The server's metrics, by name with labels: `tilewright_queue_depth{pool="cut"}`. */
export async function readMetrics(server: TestServer): Promise<Record<string, number>> {
  const text = await (await server.get('/_/metrics')).text();
  const samples = [...text.matchAll(/^([^#\n].*) (\S+)$/gm)];
  return Object.fromEntries(samples.map(([, name, value]) => [name, Number(value)]));
}

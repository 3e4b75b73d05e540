import type { Report, Row } from '../harness/report.js';
import { withServer } from '../harness/server.js';
import { median, percentile } from '../harness/statistics.js';
import { atRate, Client, isGood, type Answer } from './client.js';
import { heavyViewports, saturate, startUncachedServer, warmUp } from './heavy.js';
import { between, memoryGrowth, watch } from './watch.js';

const FACTOR = 3;
const PERIODS = 8;

/** The queue takes about half a minute to fill, so memory is judged on the run's second half. */
export async function overload({ seconds }: { seconds: number }, report: Report): Promise<void> {
  await withServer(startUncachedServer(), async (server) => {
    await warmUp(server.url);
    const peak = await saturate(server.url, Math.min(10, seconds / 4));
    const nextViewport = await heavyViewports();
    const { startedAt, watching } = await watch(server, seconds);
    const client = new Client(server.url, startedAt);
    let paths: string[] = [];
    const sending = atRate(peak * FACTOR, seconds, () => {
      if (paths.length === 0) paths = nextViewport();
      return client.get(paths.pop()!);
    });
    const { health, vitals } = await watching;
    const answers = between(client.answers, 0, seconds);
    client.close();
    await sending;

    const period = seconds / PERIODS;
    const rows = Array.from({ length: PERIODS }, (_, i): Row => {
      const within = <T extends { at: number }>(samples: T[]): T[] =>
        between(samples, i * period, (i + 1) * period);
      const [good, refused] = [within(answers).filter(isGood), within(answers).filter(isRefusal)];
      return {
        'until s': (i + 1) * period,
        'good/s': good.length / period,
        '503/s': refused.length / period,
        'good p50 ms': median(good.map(({ ms }) => ms)),
        '503 p50 ms': median(refused.map(({ ms }) => ms)),
        '/health p99 ms': percentile(
          within(health).map(({ ms }) => ms),
          99,
        ),
        'resident MB': median(within(vitals).map(({ megabytes }) => megabytes)),
      };
    });
    report.table(`${FACTOR} times the peak of ${Math.round(peak)} tiles a second`, rows);

    const share = (answers.filter(isGood).length / seconds / peak) * 100;
    const others = answers.filter((answer) => !isGood(answer) && !isRefusal(answer)).length;
    const growth = memoryGrowth(between(vitals, seconds / 2, seconds));
    report.target({ measure: 'good answers, of the peak', value: share, unit: '%', atLeast: 90 });
    report.target({ measure: 'answers neither good nor 503', value: others, atMost: 0 });
    report.target({ measure: 'memory growth, second half', value: growth, unit: '%', atMost: 5 });
  });
}

const isRefusal = ({ status }: Answer): boolean => status === 503;

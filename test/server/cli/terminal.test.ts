import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { loadsBar, showBar } from '../../../server/cli/progress-bar.js';
import type { Context } from '../../../server/context.js';
import { createLog } from '../../../server/log.js';
import { createProgress, writeProgress } from '../../../workers/common/progress.js';

const CLEAR = '\r\x1b[K';

function outputOf(isTTY: boolean) {
  const written: string[] = [];
  const write = (text: string) => written.push(text);
  return { written, stream: { isTTY, columns: 80, hasColors: () => false, write } as never };
}

describe('the progress bar', () => {
  it.each([true, false])('is drawn only on a terminal (%s), and wiped after', (isTTY) => {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const progress = createProgress();
    writeProgress(progress, 0.5, 1_234_567);
    const loads = new Map([[progress, 'parcels']]).set(createProgress(), 'trees');
    const { written, stream } = outputOf(isTTY);
    const hide = showBar(() => loadsBar({ loads } as Context), stream);
    vi.advanceTimersToNextTimer();
    loads.clear();
    vi.advanceTimersByTime(5000);
    hide();
    const bar = '█'.repeat(12) + '░'.repeat(12);
    const line = `${CLEAR}${bar}  50% parcels: 1,234,567 features, and 1 more source`;
    expect(written).toEqual(isTTY ? [line, CLEAR] : []);
  });
});

describe('the log', () => {
  it('is plain lines on a terminal', async () => {
    const { written, stream } = outputOf(true);
    (await createLog({ log_level: 'info' }, stream)).warn({ source: 'a' }, 'a is {late}');
    expect(written.join('').replace(CLEAR, '')).toMatch(/^\[[\d:]{8}\] WARN: a is {late}\n$/);
  });

  it('is JSON elsewhere, with no password or token even inside an error', async () => {
    const { written, stream } = outputOf(false);
    const log = await createLog({ log_level: 'info', write_token: 'hush"hush' }, stream);
    const err = new Error('postgresql://gis:hush@hush@db/gis?sslmode=require&password=hush failed');
    log.error({ err, url: '/a?token=hush&v=1' }, 'sent hush"hush');
    expect(written[0]).not.toContain('hush');
    expect(JSON.parse(written[0])).toMatchObject({
      level: 'error',
      url: '/a?token=***&v=1',
      err: { message: 'postgresql://gis:***@db/gis?sslmode=require&password=*** failed' },
    });
  });
});

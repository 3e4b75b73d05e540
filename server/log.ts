import { pino, type DestinationStream, type Logger } from 'pino';
import type { Config } from './config/schema.js';
import { redact } from './redact.js';

const MAX_WARNINGS = 100;

/** Writes lines for people on a terminal, and JSON anywhere else. */
export async function createLog(
  config: Pick<Config, 'log_level' | 'read_token' | 'write_token'>,
  output: NodeJS.WriteStream = process.stdout,
): Promise<Logger> {
  // A very short token is bound to occur in other words, and in the JSON around them.
  const secrets = [config.read_token, config.write_token]
    .filter((token): token is string => token !== undefined && token.length >= 8)
    .map((token) => JSON.stringify(token).slice(1, -1));
  return pino(
    {
      level: config.log_level,
      base: undefined,
      formatters: { level: (level) => ({ level }) },
      timestamp: pino.stdTimeFunctions.isoTime,
      hooks: { streamWrite: (line) => redact(line, secrets) },
    },
    output.isTTY ? await readableLines(output) : output,
  );
}

async function readableLines(terminal: NodeJS.WriteStream): Promise<DestinationStream> {
  const { prettyFactory } = await import('pino-pretty');
  const format = prettyFactory({
    colorize: terminal.hasColors(),
    include: 'time,level,err',
    translateTime: 'SYS:HH:MM:ss',
    messageFormat: '{msg}',
  });
  // The line may hold a progress bar, which is drawn again below.
  return { write: (line) => terminal.write(`\r\x1b[K${format(line)}`) };
}

/** Logs each distinct message once. Clients choose their number, so it is bounded. */
export function warnOnce(log: Logger): (message: string) => void {
  const said = new Set<string>();
  return (message) => {
    if (said.has(message) || said.size === MAX_WARNINGS) return;
    said.add(message);
    log.warn(message);
  };
}

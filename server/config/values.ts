/** The kinds of value that settings take. Each also takes text, as flags and variables give it. */
import { z } from 'zod';

/** A value read by `parse`, which gives undefined for what it cannot take. */
function scalar<T>(
  expected: string,
  parse: (text: string) => T | undefined,
): z.ZodType<T, string | number | boolean> {
  const error = `expected ${expected}`;
  return z.union([z.string(), z.number(), z.boolean()], { error }).transform((input, context) => {
    const value = parse(String(input).trim());
    if (value !== undefined) return value;
    context.addIssue({ code: 'custom', message: `${error}, not "${String(input)}"` });
    return z.NEVER;
  });
}

export function integer(min: number, max: number): z.ZodType<number, string | number | boolean> {
  return scalar(`a whole number from ${min} to ${max}`, (text) =>
    /^\d+$/.test(text) && Number(text) >= min && Number(text) <= max ? Number(text) : undefined,
  );
}

function quantity(units: Record<string, number>): (text: string) => number | undefined {
  return (text) => {
    const [, amount, unit] = /^(\d+(?:\.\d+)?) ?([a-z]*)$/.exec(text.toLowerCase()) ?? [];
    return Object.hasOwn(units, unit) ? Number(amount) * units[unit] : undefined;
  };
}

function rounded(value: number | undefined): number | undefined {
  return value && Math.ceil(value);
}

const parseBytes = quantity({
  ...{ '': 1, b: 1, k: 1e3, kb: 1e3, m: 1e6, mb: 1e6, g: 1e9, gb: 1e9 },
  ...{ kib: 2 ** 10, mib: 2 ** 20, gib: 2 ** 30 },
});
const parseMilliseconds = quantity({ '': 1e3, ms: 1, s: 1e3, m: 6e4, h: 36e5, d: 864e5 });

export const decimal = scalar('a number, 0 or more', quantity({ '': 1 }));

/** Gives bytes. */
export const size = scalar('a size such as 500kB or 256MB', (text) => rounded(parseBytes(text)));

/** Gives milliseconds. */
export const duration = scalar('a time such as 500ms, 30s, 10m or 2h', (text) =>
  rounded(parseMilliseconds(text)),
);

export const boolean = scalar('true or false', (text) =>
  /^(true|false)$/i.test(text) ? text.toLowerCase() === 'true' : undefined,
);

/** YAML reads a column named 2024, or the code 4326, as a number. */
export const text = z
  .union([z.string(), z.number()], { error: 'expected text' })
  .transform(String)
  .refine((value) => value !== '', 'must not be empty');

export const names = z.array(text, { error: 'expected a list such as [a, b]' });

/** A list that may be written as its only item. */
export function listOf(item: z.ZodType<string, string>): z.ZodType<string[], string | string[]> {
  return z
    .union([z.string(), z.array(z.string())], { error: 'expected text, or a list of texts' })
    .transform((value) => [value].flat())
    .pipe(z.array(item));
}

export const headerValue = text.refine(
  (value) => /^[ -~]*$/.test(value),
  'expected one line of ASCII text',
);

/** Unlike other messages, these never repeat the value. */
export const token = z
  .string({ error: 'expected text; put it in quotes' })
  .trim()
  .regex(/^[!-~]+$/, 'expected ASCII letters, digits or punctuation, with no spaces');

/** Gives it without a closing slash. */
export const publicUrl = z
  .string()
  .refine(
    (value) => /^https?:\/\/[^?#@]+$/i.test(value) && URL.canParse(value),
    'expected an address such as https://maps.example.org/tiles, with no query or password',
  )
  .transform((value) => new URL(value).href.replace(/\/+$/, ''));

/** Gives it as browsers send it. */
export const origin = z
  .string()
  .refine(
    (value) =>
      value === '*' ||
      (/^[a-z][\w+.-]*:\/\/(\*\.)?[^*/?#@]+\/?$/i.test(value) && URL.canParse(value)),
    {
      error: ({ input }) =>
        `expected * or an origin such as https://example.org or https://*.example.org, not "${String(input)}"`,
    },
  )
  .transform((value) => {
    if (value === '*') return value;
    const { protocol, host } = new URL(value);
    return `${protocol}//${host}`;
  });

export const proxyAddress = z
  .string()
  .refine(
    (value) =>
      ['loopback', 'linklocal', 'uniquelocal'].includes(value) ||
      (z.union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()]).safeParse(value).success &&
        !value.endsWith('/0')),
    {
      error: ({ input }) =>
        `expected an IP address, a range such as 10.0.0.0/8, loopback, linklocal or uniquelocal, not "${String(input)}"`,
    },
  );

import { fork } from 'node:child_process';
import { fileURLToPath } from 'node:url';

/** Flags that let a child process run TypeScript, collect garbage and hold a parsed data set. */
export const NODE_FLAGS = [
  `--import=${import.meta.resolve('tsx')}`,
  '--expose-gc',
  '--max-old-space-size=8192',
];

/**
 * Calls a module's default export in a new process, so that no contender inherits another's heap
 * or compiled code. Give the type of that export: `inChild<typeof measure>(url, input)`.
 */
export function inChild<Task extends (input: never) => unknown>(
  module: URL,
  input: Parameters<Task>[0],
): Promise<Awaited<ReturnType<Task>>> {
  const entry = fileURLToPath(new URL('child-entry.ts', import.meta.url));
  const child = fork(entry, [module.href], { execArgv: NODE_FLAGS, serialization: 'advanced' });
  child.send({ input });
  return new Promise((resolve, reject) => {
    let result: Awaited<ReturnType<Task>>;
    child.once('message', (message: { result: typeof result }) => (result = message.result));
    child.once('error', reject);
    child.once('close', (code, signal) => {
      if (code === 0) resolve(result);
      else reject(new Error(`${module.pathname} ended with ${signal ?? `status ${code}`}`));
    });
  });
}

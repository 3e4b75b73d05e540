/**
 * What piscina loads on each thread: the default export of `workerData.file`. Given an ES module,
 * piscina would `require` it, and Node aborts the process if a thread is stopped in the midst of that.
 */
async function importHandler(): Promise<unknown> {
  const { file } = (await import('node:worker_threads')).workerData as { file: string };
  return ((await import(file)) as { default: unknown }).default;
}

export = importHandler();

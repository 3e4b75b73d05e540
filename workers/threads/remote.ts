import { dropArchive, holdArchive, readArchiveTile } from '../archive/tasks.js';
import { type Outcome, toFailure } from '../common/calls.js';

/** Archives behind a URL. These tasks mostly wait, so one thread runs any number of them at once. */
export const tasks = { holdArchive, dropArchive, readArchiveTile };

export default async function run({
  task,
  input,
}: {
  task: keyof typeof tasks;
  input: never;
}): Promise<Outcome> {
  try {
    return { ms: 0, value: await tasks[task](input) };
  } catch (error) {
    return { ms: 0, failure: toFailure(error) };
  }
}

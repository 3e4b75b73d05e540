import type { Reporter, TestModule } from 'vitest/node';

/** Fails a run under CI=true that skipped any test, for whatever reason. */
export class SkipReporter implements Reporter {
  onTestRunEnd(modules: readonly TestModule[]) {
    const skipped = modules.flatMap((module) => [...module.children.allTests('skipped')]);
    if (process.env.CI !== 'true' || skipped.length === 0) return;
    const names = skipped.map((test) => `  ${test.module.relativeModuleId} > ${test.fullName}\n`);
    process.stderr.write(
      `Under CI=true no test may be skipped, but these were:\n${names.join('')}`,
    );
    process.exitCode = 1;
  }
}

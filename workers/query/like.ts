const ANY_RUN = -1;
const ANY_ONE = -2;

/** A test of text against a LIKE pattern, in time bounded by the product of their lengths. */
export function compileLike(pattern: string): (text: string) => boolean {
  const steps = Array.from(pattern.matchAll(/\\(.)|%+|./gsu), ([written, escaped]) => {
    if (written[0] === '%') return ANY_RUN;
    return written === '_' ? ANY_ONE : (escaped ?? written).codePointAt(0)!;
  });
  return (text) => follows(steps, text);
}

/** On a mismatch only the latest `%` takes more text: whatever an earlier one could take, so can it. */
function follows(steps: number[], text: string): boolean {
  let step = 0;
  let stepAfterRun = -1;
  let runEnd = 0;
  for (let at = 0; at < text.length;) {
    const code = text.codePointAt(at)!;
    if (steps[step] === ANY_RUN) {
      stepAfterRun = ++step;
      if (step === steps.length) return true;
      runEnd = at;
    } else if (steps[step] === code || steps[step] === ANY_ONE) {
      step++;
      at += unitsOf(code);
    } else if (stepAfterRun >= 0) {
      step = stepAfterRun;
      at = runEnd += unitsOf(text.codePointAt(runEnd)!);
    } else {
      return false;
    }
  }
  return step + (steps[step] === ANY_RUN ? 1 : 0) === steps.length;
}

function unitsOf(code: number): number {
  return code > 0xffff ? 2 : 1;
}

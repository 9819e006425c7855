import { counterparts, LINE_END } from '../../base/lines';
import type { Fault } from './problem';

export interface Diagnosed {
  readonly text: string;
  readonly faults: readonly Fault[];
}

/**
 * The faults of `after` that `before` did not have. Each old fault accounts for one new one: first on the line
 * that it has become, in whatever words, since these quote types that the change may have altered; then anywhere
 * in the same words, since code moves.
 */
export function freshFaults(before: Diagnosed, after: Diagnosed): Fault[] {
  const origins = counterparts(before.text.split(LINE_END), after.text.split(LINE_END));
  const old = new Set(before.faults);
  const isOn = (fault: Fault, was: Fault): boolean => origins[fault.line - 1]?.index === was.line - 1;
  const likenesses: ((fault: Fault, was: Fault) => boolean)[] = [
    (fault, was) => isOn(fault, was) && fault.message === was.message,
    (fault, was) => isOn(fault, was) && origins[fault.line - 1]?.kept === true,
    (fault, was) => fault.message === was.message,
  ];
  return likenesses.reduce(
    (faults, isLike) =>
      faults.filter((fault) => {
        for (const was of old) if (isLike(fault, was)) return !old.delete(was);
        return true;
      }),
    [...after.faults],
  );
}

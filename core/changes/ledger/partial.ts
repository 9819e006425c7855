import { bytesOf, type Content } from '../content';

/** A write in place that is cut short leaves the start of the new bytes. */
export function isStartOf(part: Content, whole: Content): boolean {
  const [start, all] = [bytesOf(part), bytesOf(whole)];
  return start === null || (all !== null && start.equals(all.subarray(0, start.length)));
}

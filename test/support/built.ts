import { build } from '../../scripts/build';

const building = new Map<string, Promise<void>>();

/** Builds a target once, for a test that mocha runs directly. `npm test` has built it, and parallel tests are reading it. */
export async function built(target: string) {
  if (process.env.REINS_BUILT) return;
  if (!building.has(target)) building.set(target, build([target]));
  await building.get(target);
}

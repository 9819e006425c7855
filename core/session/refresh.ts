/** Brings the state up to date with the world before a request is built from it. */
import { findItem } from '../context/amend';
import { add, EMPTY_TALLY, learn } from '../context/counter';
import { includedItems, type Item, sieve } from '../context/item';
import { exactSize, type Size } from '../context/tokens';
import { fold } from '../machine/fold';
import { currentBill, roomOf } from '../machine/next-request';
import { lastTask, type State } from '../machine/state';
import { additionsOf, type Discovery, isDecided, reconcile } from '../sources/source';
import { modelsWorkspace, wholeWorkspace } from '../tools/environment';
import { savedHash } from '../workspace/hashes';
import { type Environment, sourcesOf } from './agent';
import type { Recorder } from './recorder';
import { firstCalibration, saveCalibration } from './storage/calibrations';

/** A first request this far under budget is sent on a guess, without waiting for the tokenizer. */
const SAFE_TO_GUESS = 0.6;

export async function refresh(
  recorder: Recorder,
  environment: Environment,
  { exact = false } = {},
): Promise<void> {
  await syncSources(recorder, environment);
  await markStale(recorder, environment);
  const { state } = recorder;
  if (!exact && !state.lastRequest && currentBill(state).total <= SAFE_TO_GUESS * roomOf(state)) return;
  await recount(recorder, environment);
}

/** Counts what was only guessed, and learns from the server's last report. */
export async function recount(recorder: Recorder, environment: Environment): Promise<void> {
  await measure(recorder);
  calibrate(recorder, environment);
}

/** Project memory never goes stale: it is replaced. */
function isFresh({ kind, state, metadata }: Item): boolean {
  return (
    kind !== 'memory' &&
    state === 'active' &&
    !metadata.stale &&
    metadata.evidence?.some(({ hash }) => hash) === true
  );
}

async function markStale(recorder: Recorder, environment: Environment): Promise<void> {
  const before = recorder.state;
  const watched = includedItems(before.items).filter(isFresh);
  const paths = new Set(watched.flatMap(({ metadata }) => metadata.evidence ?? []).map(({ path }) => path));
  const hashes = await hashesOf(paths, environment, before);
  // An edit in between moved the files on purpose; the next refresh will look again.
  if (lastTask(recorder.state)?.attempt !== lastTask(before)?.attempt) return;

  const outdated = (item: Item): string[] =>
    (item.metadata.evidence ?? []).flatMap(({ path, hash }) =>
      hash && hash !== hashes.get(path) ? [path] : [],
    );
  const stale = watched.filter(
    (item) => outdated(item).length > 0 && isFresh(findItem(recorder.state.items, item.id)),
  );
  if (stale.length === 0) return;
  const tell = new Set(
    stale.flatMap(outdated).filter((path) => recorder.state.hashes[path] !== hashes.get(path)),
  );
  recorder.record({
    type: 'items.staled',
    actor: 'runtime',
    ids: stale.map(({ id }) => id),
    tell: [...tell],
  });
}

/** Of the files as the model would read them now; empty for one that it could not. */
async function hashesOf(
  paths: Iterable<string>,
  environment: Environment,
  state: State,
): Promise<Map<string, string>> {
  const staged = lastTask(state)?.attempt.staged ?? [];
  const workspace = wholeWorkspace(environment, staged);
  const hashes = new Map<string, string>();
  for (const path of paths) {
    const hash = staged.some((change) => change.path === path)
      ? workspace.read(path).then((file) => file?.hash)
      : savedHash(environment.host, workspace, path);
    hashes.set(path, (await hash.catch(() => undefined)) ?? '');
  }
  return hashes;
}

const unmeasured = sieve(({ size }) => size.rough === true);

async function measure(recorder: Recorder): Promise<void> {
  const sizes = new Map<Item, Size>();
  const uncounted = (): Item[] => unmeasured(recorder.state.items).filter((item) => !sizes.has(item));
  // Counting pauses, and items may be added, revised or counted by another caller meanwhile.
  for (let items; (items = uncounted()).length > 0;) {
    for (const item of items) sizes.set(item, await exactSize(item.content));
  }
  const current = [...sizes].filter(([item]) => findItem(recorder.state.items, item.id) === item);
  if (current.length === 0) return;
  const byId = Object.fromEntries(current.map(([{ id }, size]) => [id, size]));
  recorder.record({ type: 'items.measured', actor: 'runtime', sizes: byId });
}

function calibrate(recorder: Recorder, { stateDir }: Environment): void {
  const { lastRequest: last, items, settings } = recorder.state;
  if (last?.reported === undefined || last.learned) return;
  if (last.reported === last.before?.reported && last.fresh.length > 0) {
    // Two different requests of one length: this server's reports are not counts, and nor was the first.
    if (!last.before.learned) return;
    const calibration = firstCalibration(settings.model);
    recorder.record({ type: 'counter.replaced', actor: 'runtime', calibration });
    return saveCalibration(stateDir, settings.model, calibration);
  }
  const parts = last.fresh.map(({ id, ...wrapping }) =>
    add({ ...EMPTY_TALLY, ...wrapping }, findItem(items, id).size),
  );
  const lesson = learn(recorder.state.calibration, last.rest, parts, last.reported);
  if (!lesson) return;
  const { calibration, costs } = lesson;
  const settled = Object.fromEntries(last.fresh.map(({ id }, index) => [id, costs[index] ?? 0]));
  recorder.record({ type: 'counter.calibrated', actor: 'runtime', calibration, settled });
  saveCalibration(stateDir, settings.model, calibration);
}

/** Brings the context in line with the sources. It starts no server, and records nothing where nothing has changed. */
export async function syncSources(recorder: Recorder, environment: Environment): Promise<void> {
  const before = recorder.state;
  // Without staged edits: the model's proposal is not yet what the project says.
  const workspace = modelsWorkspace(environment, before, []);
  const discoveries = await Promise.all(
    sourcesOf(environment).map((source) => source.discover(before, workspace)),
  );

  const { state } = recorder;
  // Another reading came in between, and this one may be the older.
  if (state !== before && !isSame(additionsOf(before), additionsOf(state)))
    return syncSources(recorder, environment);
  const items = reconcile(
    state,
    discoveries.flatMap((discovery) => discovery.wishes(state)),
  );
  const event = { type: 'additions.changed' as const, actor: 'runtime' as const, items };
  const covered = coveredPassages(items.length > 0 ? fold(state, [event]) : state, discoveries);
  if (items.length + covered.length > 0) recorder.record({ ...event, items: [...items, ...covered] });
}

/** Passages that are not sent yet, and that would say what a source is there to say. */
function coveredPassages(state: State, discoveries: readonly Discovery[]): Item[] {
  return state.items.slice(state.lastRequest?.items).flatMap((item): Item[] => {
    if (item.kind !== 'passage' || item.state !== 'active' || isDecided(item)) return [];
    const reason = discoveries.map((discovery) => discovery.covers?.(state, item)).find(Boolean);
    return reason === undefined ? [] : [{ ...item, state: 'excluded', reason, decidedBy: 'runtime' }];
  });
}

/** The added tools as the state's settings have them. */
export function rewrittenTools(state: State, environment: Environment): Item[] {
  const known = new Map([...additionsOf(state)].filter(([, { kind }]) => kind === 'tool'));
  return reconcile(
    state,
    sourcesOf(environment).flatMap((source) => source.toolWishes?.(state) ?? []),
    known,
  );
}

function isSame(a: ReturnType<typeof additionsOf>, b: ReturnType<typeof additionsOf>): boolean {
  return a.size === b.size && [...a].every(([key, { metadata }]) => b.get(key)?.metadata === metadata);
}

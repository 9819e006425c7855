/** Committing the files of one task. The command is the person's approval of what `proposeCommit` showed. */
import { failureOf, ReinsError } from '../../base/errors';
import { secretTest } from '../../base/paths';
import { isOnDisk } from '../../changes/attempt';
import { type FileChange, pathsOf } from '../../changes/change-set';
import { bytesOf } from '../../changes/content';
import { headline, type Item } from '../../context/item';
import { MODES } from '../../machine/modes';
import { openTask, type State, type Task } from '../../machine/state';
import {
  assertTrusted,
  DEFAULT_CHECK_TIMEOUT_MS,
  maskerOf,
  secretsOf,
  type ToolEnvironment,
} from '../../tools/environment';
import { counted } from '../../tools/read/page';
import { readDisk } from '../../workspace/disk';
import { Git } from '../../workspace/git-command';
import { commitFiles, describeLeftOut, type PendingFile, pendingFiles } from '../../workspace/git-commit';
import { hashOf } from '../../workspace/text';
import { type Handlers, notNow } from '../commands';
import { advanced, noted } from './changes';

const LONGEST_SUBJECT = 72;

export interface CommitProposal {
  readonly task: number;
  readonly message: string;
  readonly paths: string[];
  /** What a person should know first. */
  readonly cautions: string[];
}

export const COMMIT_HANDLERS: Handlers<'commit'> = {
  async commit(command, { recorder, environment }) {
    const { state } = recorder;
    const task = taskToCommit(environment, state, command.task);
    // Hooks are checks of a kind, and have their time limit.
    const limit = state.settings.checkTimeoutMs ?? environment.checkTimeoutMs ?? DEFAULT_CHECK_TIMEOUT_MS;
    const signal = AbortSignal.timeout(Math.ceil(Math.min(limit, 2 ** 31 - 1)));
    const made = await commitFiles(
      environment.host.root,
      pathsOf(task.attempt.applied),
      command.message,
      signal,
    ).catch(async (error: unknown) => {
      // A hook can print anything.
      const { code, cause, cure } = failureOf(error);
      throw new ReinsError(code, await maskerOf(environment, state).output(cause), cure);
    });
    const text = `Committed ${counted(made.paths.length, 'file')} as ${made.hash}. ${describeLeftOut(made.leftOut)}`;
    recorder.record(
      advanced(task, { kind: 'committed' }),
      noted(recorder.state, 'notice', 'committed', text.trim()),
    );
  },
};

/** By default the latest whose change is on disk. */
function taskToCommit(environment: ToolEnvironment, state: State, wanted?: number): Task {
  assertTrusted(environment, 'Committing');
  if (openTask(state)) throw notNow('A task is under way.', 'Let it finish or stop it, then commit.');
  const task = state.tasks.findLast(
    ({ number, attempt }) => isOnDisk(attempt) && number === (wanted ?? number),
  );
  if (task) return task;
  const cause =
    wanted === undefined ? 'No task has a change on disk.' : `Task ${wanted} has no change on disk.`;
  throw notNow(cause, 'Make one in BUILD, then commit.');
}

/** Writes nothing. It fails already where git could not commit, so that nobody writes a message in vain. */
export async function proposeCommit(environment: ToolEnvironment, state: State): Promise<CommitProposal> {
  const task = taskToCommit(environment, state);
  const { applied } = task.attempt;
  const git = await Git.open(environment.host.root);
  const { files, leftOut } = await pendingFiles(git, pathsOf(applied));
  const isSecret = secretTest(secretsOf(environment, state));
  const cautions: string[] = [];
  for (const change of applied) {
    const file = files.find(({ path }) => path === change.path);
    if (!file) continue;
    const bytes = await readDisk(git.folder, file.path);
    const isAsLeft = (bytes ? hashOf(bytes) : null) === change.after;
    const foreign = isAsLeft ? await earlierChanges(git, file, change) : 'changes made since the task';
    if (foreign) cautions.push(`${file.path} also holds ${foreign}.`);
    if (bytes && isSecret(file.path)) cautions.push(`${file.path} may hold secrets.`);
  }
  if (leftOut.length > 0) cautions.push(describeLeftOut(leftOut));
  return {
    task: task.number,
    message: proposeMessage(state, task),
    paths: files.map(({ path }) => path),
    cautions,
  };
}

/** What the file had, on disk or in the index, that is in neither the last commit nor the task's change. */
async function earlierChanges(
  git: Git,
  file: PendingFile,
  { before, after }: FileChange,
): Promise<string | undefined> {
  const objectOf = async (content: string | null): Promise<string | undefined> => {
    const bytes = bytesOf(content);
    if (!bytes) return undefined;
    // With its path, so that line ends are converted as they were for the commit.
    return (await git.bytes(['hash-object', '--stdin', `--path=${file.path}`], bytes)).toString().trim();
  };
  if ((await objectOf(before)) !== file.committed) return 'uncommitted changes from before the task';
  const isAccountedFor = file.staged === file.committed || file.staged === (await objectOf(after));
  return isAccountedFor ? undefined : 'other changes in the index, which the commit replaces';
}

/** The request as the subject and the answer as the body, both as the user has amended them. */
function proposeMessage({ items, tasks }: State, task: Task): string {
  const own = items.slice(task.firstItem, tasks[task.number]?.firstItem);
  const standing = (item: Item | undefined): string => (item?.state === 'active' ? item.content.trim() : '');
  // Later messages only revise what the first asked for.
  const prompt = task.direct ? task.prompt : standing(own.find(({ kind }) => kind === 'user'));
  const answer = standing(own.findLast(({ kind, source }) => kind === 'assistant' && source === 'model'));
  const lead = Object.values(MODES).find(({ handover }) => handover && prompt.startsWith(handover))?.handover;
  const request = prompt.slice(lead?.length).trim() || `Change ${pathsOf(task.attempt.applied).join(', ')}`;
  return `${subjectOf(request)}\n\n${answer}`.trim();
}

/** The first line; of a long one, as many whole sentences as fit, or else words. */
function subjectOf(request: string): string {
  const line = headline(request, Infinity).replace(/\s+/g, ' ');
  const start = line.slice(0, LONGEST_SUBJECT + 1);
  const whole = line.length <= LONGEST_SUBJECT ? line : /^.{20,}[.!?](?= )/.exec(start)?.[0];
  if (whole !== undefined) return whole.replace(/(?<=[^.])\.$/, '');
  return `${start.slice(0, LONGEST_SUBJECT).replace(/ \S*$|.$/u, '')}…`;
}

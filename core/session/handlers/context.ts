/** Commands that change what the model is sent. */
import { ReinsError } from '../../base/errors';
import { linesOf } from '../../base/lines';
import { secretTest } from '../../base/paths';
import { type AmendOp, findItem } from '../../context/amend';
import { type Draft, type Excerpt, type Item, itemIndex } from '../../context/item';
import { amendEvent } from '../../machine/amendments';
import { modeAllows } from '../../machine/modes';
import { nextRequest } from '../../machine/next-request';
import { lastTask, newItems, type State } from '../../machine/state';
import { numberLines } from '../../search/passages';
import { mcpEffect } from '../../sources/mcp';
import { diffOf, maskerOf, secretsOf, wholeWorkspace } from '../../tools/environment';
import { missingFile } from '../../workspace/nearest';
import { agentOf } from '../agent';
import { type Attachment, type Controls, type Handlers, notNow } from '../commands';
import { maskedExcerpt } from '../perform';

const LONGEST_ATTACHMENT = 4_000_000;

export const CONTEXT_HANDLERS: Handlers<
  'attach' | 'amend' | 'amend.undo' | 'amend.redo' | 'tool.drop' | 'tool.restore'
> = {
  async attach({ attachment }, controls) {
    const { label, content, evidence = [], ...notices } = await excerptOf(attachment, controls);
    if (content.length > LONGEST_ATTACHMENT) {
      throw new ReinsError(
        'too_large',
        `${label} has over ${LONGEST_ATTACHMENT} characters.`,
        'Attach a part of it.',
      );
    }
    const draft: Draft = {
      kind: 'attachment',
      source: 'user',
      label,
      content,
      metadata: { evidence: [...evidence], ...notices },
    };
    controls.recorder.record({
      type: 'items.added',
      actor: 'user',
      items: newItems(controls.recorder.state, [draft]),
    });
  },

  amend({ op, items: ids, text }, { recorder, environment }) {
    // The inspector also shows what the runtime is about to add. To amend that, it must first be so.
    if (
      ids.some((id) => itemIndex(id) >= recorder.state.items.length) &&
      !lastTask(recorder.state)?.requesting
    ) {
      const next = nextRequest(recorder.state, agentOf(environment, recorder.state));
      if (ids.every((id) => itemIndex(id) < next.state.items.length)) recorder.record(...next.events);
    }
    if (op === 'restore')
      for (const id of ids) checkRestore(recorder.state, findItem(recorder.state.items, id));
    recorder.record(amendEvent(recorder.state, { actor: 'user', op, ids, text }));
  },

  'amend.undo'(_command, { recorder }) {
    const index = recorder.state.amendments.length - 1;
    if (index < 0) throw notNow('There is no change to the context to undo.');
    recorder.record({ type: 'context.undone', actor: 'user', index });
  },

  'amend.redo'(_command, { recorder }) {
    if (recorder.state.undone.length === 0) throw notNow('There is no change to the context to redo.');
    recorder.record({ type: 'context.redone', actor: 'user' });
  },

  'tool.drop': ({ name }, controls) => switchTool(name, 'exclude', controls),
  'tool.restore': ({ name }, controls) => switchTool(name, 'restore', controls),
};

function switchTool(name: string, op: AmendOp, { recorder }: Controls): void {
  const tools = recorder.state.items.filter(
    ({ kind, metadata }) => kind === 'tool' && !metadata.addition?.gone,
  );
  const tool = tools.find(({ label }) => label === name);
  if (!tool) {
    const names = tools.filter(({ metadata }) => !metadata.unavailable).map(({ label }) => label);
    throw new ReinsError('unknown_tool', `There is no tool "${name}".`, `The tools are ${names.join(', ')}.`);
  }
  if (op === 'restore') checkRestore(recorder.state, tool);
  recorder.record(
    amendEvent(recorder.state, { actor: 'user', op, ids: [tool.id], text: 'dropped by the user' }),
  );
}

/** An added tool is not offered where every call to it would be refused. */
function checkRestore(
  { settings }: State,
  { kind, label, decidedBy, metadata: { mcp, addition } }: Item,
): void {
  if (kind === 'tool' && addition?.gone) throw notNow(`The tool ${label} is no longer available.`);
  if (mcp && decidedBy === 'runtime' && !modeAllows(settings.mode, mcpEffect(mcp)))
    throw notNow(`${label} counts as mutating.`, 'Switch to BUILD, or mark it read-only with /mcp.');
}

type Attached = Excerpt & Pick<Item['metadata'], 'remarks' | 'warning'>;

async function excerptOf(attachment: Attachment, controls: Controls): Promise<Attached> {
  if (attachment.kind === 'file') return fileExcerpt(attachment, controls);
  const { environment, recorder } = controls;
  if (attachment.kind === 'text') {
    const { label, content, evidence } = attachment;
    return maskedExcerpt(
      { label, content: `${label}:\n${content}`, evidence },
      maskerOf(environment, recorder.state),
    );
  }

  const { parts, remarks } = await diffOf(environment, recorder.state, attachment.scope, Infinity);
  if (parts[0]) return { ...parts[0], remarks };
  const cause =
    remarks.length > 0
      ? `The diff holds nothing that can be shown. ${remarks.join(' ')}`
      : 'The diff is empty.';
  throw notNow(cause, 'Change something, or choose another diff.');
}

async function fileExcerpt(
  { path, startLine, endLine }: Extract<Attachment, { kind: 'file' }>,
  { recorder, environment }: Controls,
): Promise<Attached> {
  const workspace = wholeWorkspace(environment, lastTask(recorder.state)?.attempt.staged);
  const file = await workspace.read(path);
  if (!file) throw await missingFile(workspace, path);
  if (file.text === undefined)
    throw new ReinsError('binary', `${file.path} is a binary file.`, 'Attach a text file.');

  const lines = file.text.replace(/\r?\n$/, '').split(/\r\n|\r|\n/);
  const first = Math.min(Math.max(startLine ?? 1, 1), lines.length);
  const last = Math.min(Math.max(endLine ?? lines.length, first), lines.length);
  const label = `${file.path}:${first}-${last}`;
  const masked = linesOf((await maskerOf(environment, recorder.state).text(file.text)).text);
  const isSecret = [path, file.path].some(secretTest(secretsOf(environment, recorder.state)));
  const hasSecrets = lines
    .slice(first - 1, last)
    .some((line, at) => line !== (masked[first - 1 + at] ?? line));
  const warning = `${file.path} ${hasSecrets ? 'holds' : 'may hold'} secrets. You attached it, so it goes to the model and into the session's log as it is.`;
  return {
    ...((isSecret || hasSecrets) && { warning, remarks: [warning] }),
    label,
    content: `${label}\n${numberLines(lines.slice(first - 1, last), first)}`,
    evidence: [{ path: file.path, startLine: first, endLine: last, hash: file.hash }],
  };
}

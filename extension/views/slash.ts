/** The composer's slash commands. */
import * as vscode from 'vscode';
import { modeSchema, ReinsError } from '../../core/internal';
import { checked } from '../commands/register';
import { setTurnBudget } from '../commands/task';
import type { Sessions } from '../sessions/current';
import type { Feed } from './feed';

type Handler = (sessions: Sessions, feed: Feed, args: string[]) => unknown;

function tell(feed: Feed, text: string): void {
  feed.post({ type: 'notice', notice: { level: 'info', text } });
}

function misused(usage: string): ReinsError {
  return new ReinsError('bad_slash_command', 'That is not how the command goes.', `Write ${usage}.`);
}

const step: Handler = async (sessions, feed, [word]) => {
  if (word !== undefined && word !== 'on' && word !== 'off') throw misused('/step, /step on or /step off');
  const status = await (await sessions.restored())?.status();
  if (word === undefined && status?.actions.includes('step')) return sessions.step();
  await sessions.setStepping(word ? word === 'on' : !sessions.stepping);
  tell(feed, sessions.stepping ? 'Stepping is on: each transition waits for Step.' : 'Stepping is off.');
};

const tools: Handler = async (sessions, feed, [verb, name]) => {
  if (name && (verb === 'drop' || verb === 'restore')) await sessions.send({ type: `tool.${verb}`, name });
  else if (verb) throw misused('/tools, /tools drop NAME or /tools restore NAME');
  const { items } = await (await sessions.ensure()).context();
  const listed = items
    .filter((item) => item.kind === 'tool')
    .map((item) => (item.state === 'active' ? item.label : `${item.label} (not offered)`));
  tell(feed, `Tools: ${listed.join(', ') || 'none'}.`);
};

const budget: Handler = async (sessions, feed, [turns]) => {
  if (turns && !/^[1-9]\d*$/.test(turns)) throw misused('/budget, or /budget TURNS with a whole number');
  if (turns) await setTurnBudget(sessions, Number(turns));
  const session = await sessions.ensure();
  const [{ total, window, reserve }, status] = await Promise.all([session.context(), session.status()]);
  const tokens = `The next request takes ${total} of ${window} tokens; ${reserve} are kept for the answer.`;
  tell(feed, `${tokens} ${status.turns} of ${status.settings.turnBudget} turns are used.`);
};

const HANDLERS = new Map<string, Handler>([
  ['context', () => vscode.commands.executeCommand('reins.context.show')],
  ['step', step],
  ['tools', tools],
  ['budget', budget],
  [
    'mode',
    (sessions, _feed, [mode]) =>
      mode
        ? sessions.setMode(checked(modeSchema, mode.toLowerCase()))
        : vscode.commands.executeCommand('reins.setMode'),
  ],
  ['undo', (sessions) => sessions.send({ type: 'amend.undo' })],
  ['new', () => vscode.commands.executeCommand('reins.session.new')],
]);

/** Returns false for a prompt, which may well begin with a path: `/api/users returns 500`. */
export async function runSlashCommand(text: string, sessions: Sessions, feed: Feed): Promise<boolean> {
  const [first = '', ...args] = text.trim().split(/\s+/);
  if (!/^\/[a-z]+$/i.test(first)) return false;
  const handler = HANDLERS.get(first.slice(1).toLowerCase());
  if (handler) await handler(sessions, feed, args);
  else if (args.length === 0) {
    const known = [...HANDLERS.keys()].map((name) => `/${name}`).join(', ');
    throw new ReinsError('bad_slash_command', `There is no command ${first}.`, `There are ${known}.`);
  }
  return handler !== undefined;
}

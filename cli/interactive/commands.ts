/** Commands for what the sidebar does with buttons. */
import {
  type AmendOp,
  amendOpSchema,
  argumentsSchema,
  type CallView,
  listModels,
  misused,
  parseJson,
  ReinsError,
  type Session,
  Slash,
  type SlashCommand,
  UNDO_SUMMARIES,
  type UndoWay,
} from '../../core/internal';
import { undoChanges } from '../commands/changes';
import { commitTask } from '../commands/commit';
import { amendment } from '../commands/context';
import { changedModel } from '../model';
import { isAttended } from '../setup';
import { showDiff } from '../show/diff';
import { showNotices } from '../show/notices';
import type { Chat } from './chat';
import { showOpening } from './opening';
import { showNextSteps } from './next-steps';

type ChatCommand = SlashCommand<Chat>;

function itemWords(session: Session | undefined): { word: string; detail: string }[] {
  const items = session?.state.items.filter(({ metadata }) => !metadata.unavailable) ?? [];
  return items.map(({ id, kind, label }) => ({ word: id, detail: `${kind} ${label}` }));
}

const AMENDMENTS: Record<AmendOp, [usage: string, summary: string]> = {
  elide: ['ITEMS', 'Send a one-line marker in place of items'],
  exclude: ['ITEMS', 'Leave items out'],
  restore: ['ITEMS', 'Send items whole again'],
  pin: ['ITEMS', 'Keep items whatever the budget'],
  unpin: ['ITEMS', 'Let the budget elide them again'],
  revise: ['ITEM TEXT', "Replace an item's text"],
  note: ['[ITEM] TEXT', 'Add a note for the model'],
};

function amending(op: AmendOp): ChatCommand {
  const [usage, summary] = AMENDMENTS[op];
  return {
    name: op,
    usage,
    summary,
    words: itemWords,
    async run(chat, _args, line) {
      if (line === '') throw misused(`/${op} ${usage}; /context shows the items`);
      const [, ids, text] =
        (usage === 'ITEMS' ? /^((?:i\d+[\s,]*)+)(.*)$/s : /^(i\d+)\s+(.*)$/s).exec(line) ?? [];
      await chat.send(amendment(op, ids?.match(/i\d+/g)?.join(',') ?? line, text || undefined));
      const { total, window } = await chat.session.context();
      chat.say(`The next request takes ${total} of ${window} tokens. /unamend takes that back.`);
    },
  };
}

async function callAt({ session }: Chat, number: string | undefined, usage: string): Promise<CallView> {
  const { calls } = await session.status();
  if (calls.length === 0)
    throw new ReinsError('not_now', 'No call is waiting.', '/step on pauses before calls.');
  const call = calls[Number(number) - 1];
  if (!call) throw misused(`${usage}, with N from 1 to ${calls.length}`);
  return call;
}

const TASK: ChatCommand[] = [
  { name: 'run', summary: 'Go on until a person is needed', run: (chat) => chat.run() },
  { name: 'stop', summary: 'End the task that is paused', run: (chat) => chat.stop() },
  {
    name: 'edit',
    usage: 'N JSON',
    summary: 'At Ready, give a call other arguments',
    async run(chat, [number = ''], text) {
      const { id } = await callAt(chat, number, '/edit N JSON');
      const given = argumentsSchema.safeParse(parseJson(text.slice(number.length))).data;
      if (!given) throw misused('the arguments as a JSON object: /edit 1 {"path": "a.js"}');
      await chat.send({ type: 'call.edit', call: id, arguments: given });
      await showNextSteps(chat.session);
    },
  },
  {
    name: 'drop',
    usage: 'N [REASON]',
    summary: 'At Ready, decline a call',
    async run(chat, [number = ''], text) {
      const { id } = await callAt(chat, number, '/drop N');
      await chat.send({ type: 'call.drop', call: id, reason: text.slice(number.length) });
      await showNextSteps(chat.session);
    },
  },
];

const CONTEXT: ChatCommand[] = [
  {
    name: 'attach',
    usage: 'FILE[:FROM-TO]',
    summary: 'Add a file to the context, even a secret one',
    async run(chat, _args, text) {
      const [, path, from, to = from] = /^@?"?(.+?)"?(?::(\d+)(?:-(\d+))?)?$/.exec(text) ?? [];
      if (path === undefined) throw misused('/attach FILE or /attach FILE:FROM-TO');
      const lines = from === undefined ? {} : { startLine: Number(from), endLine: Number(to) };
      await chat.send({ type: 'attach', attachment: { kind: 'file', path, ...lines } });
      chat.say(`Attached ${chat.session.state.items.at(-1)?.label ?? path}.`);
      await showNotices(chat.session);
    },
  },
  {
    name: 'show',
    usage: 'ITEM',
    summary: 'Print an item whole',
    words: itemWords,
    async run(chat, _args, id) {
      const view = (await chat.session.context()).items.find((item) => item.id === id);
      if (!view) throw misused('/show and an item that /context lists');
      chat.say(`${view.label} (${[view.state, view.reason].filter(Boolean).join(': ')})`);
      chat.say(chat.session.item(id)?.content ?? '');
    },
  },
  ...amendOpSchema.options.map(amending),
  {
    name: 'request',
    summary: 'Print the exact body of the next request',
    run: async (chat) => chat.say(await chat.session.nextRequest()),
  },
];

/** The terminal also shows what is in the way, and remembers it for its exit status. */
function undoing(name: string, way: UndoWay, summary: string): ChatCommand {
  return {
    name,
    summary,
    run: async (chat) => chat.noteHalt('undo', await undoChanges(chat.session, chat.flags, way)),
  };
}

const CHANGES: ChatCommand[] = [
  {
    name: 'diff',
    summary: 'Show the last change that was written',
    async run(chat) {
      const files = await chat.session.attempt();
      if (files.length === 0) chat.say('No change was written.');
      await showDiff(files, chat.session.masker);
    },
  },
  undoing('undo', 'undo', UNDO_SUMMARIES.undo),
  undoing('redo', 'redo', UNDO_SUMMARIES.redo),
  undoing('revert', 'undo', 'The same as /undo'),
  {
    name: 'commit',
    usage: '[MESSAGE]',
    summary: "Commit the last task's files, after approval",
    async run(chat, _args, message) {
      // Whoever started a conversation with --yes has not seen this message yet.
      const flags = isAttended(chat.flags) ? { ...chat.flags, yes: false } : chat.flags;
      chat.noteHalt('commit', await commitTask(chat.session, flags, message));
    },
  },
  {
    name: 'reapply',
    summary: 'Propose a change that was rolled back',
    run: (chat) => chat.start({ type: 'changes.reapply' }),
  },
  {
    name: 'save-plan',
    summary: 'Propose the plan as PLAN.md',
    run: (chat) => chat.start({ type: 'plan.save' }),
  },
];

const SESSIONS: ChatCommand[] = [
  {
    name: 'model',
    usage: '[NAME]',
    summary: "List the server's models, or change to one",
    async run(chat, _args, name) {
      const { environment, session } = chat;
      if (name) {
        const model = await changedModel({ model: name }, environment, session.settings.model);
        await chat.send({ type: 'configure', settings: { model } });
        return showOpening(chat);
      }
      const { server, model: now } = session.settings.model;
      const models = await listModels(await environment.endpointFor(server));
      chat.list(models.map((id) => [`${id === now ? '●' : ' '} ${id}`]));
    },
  },
  {
    name: 'resume',
    usage: '[ID]',
    summary: "List this workspace's sessions, or open one",
    async run(chat, _args, id) {
      const others = (await chat.store.list()).filter((each) => each.id !== chat.session.id);
      if (id === '') {
        if (others.length === 0) chat.say('This workspace has no other session.');
        return chat.list(
          others.map((each) => [
            each.id,
            new Date(each.updatedAt).toLocaleString(),
            each.problem ?? each.title,
          ]),
        );
      }
      const [found, another] = others.filter((each) => each.id.startsWith(id));
      if (!found || another) throw misused('/resume and an ID that /resume lists');
      await chat.switchTo(await chat.store.open(found.id));
      await showOpening(chat);
    },
  },
  { name: 'exit', summary: 'Leave, as Ctrl-D does', run: (chat) => void (chat.isOver = true) },
];

export const SLASH = new Slash<Chat>([...TASK, ...CONTEXT, ...CHANGES, ...SESSIONS]);

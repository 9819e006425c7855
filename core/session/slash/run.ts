import { ReinsError } from '../../base/errors';
import type { Session } from '../session';
import { misused, type SlashCommand, type SlashHost, type SlashWord } from './command';
import { loadSkill, SLASH_COMMANDS } from './table';

/** The shared commands, those that one host adds or does in its own way, and a command for each skill. */
export class Slash<Host extends SlashHost> {
  readonly commands: readonly SlashCommand<Host>[];

  constructor(own: readonly SlashCommand<Host>[] = []) {
    const help: SlashCommand = {
      name: 'help',
      summary: 'List the commands',
      run: (host) =>
        host.list(
          this.commands.map(({ name, usage = '', summary }) => [`/${name} ${usage}`.trim(), summary]),
        ),
    };
    const shared = SLASH_COMMANDS.filter(({ name }) => !own.some((command) => command.name === name));
    this.commands = [...shared, ...own, help];
  }

  /** Returns false for a prompt, which may well begin with a path: `/api/users returns 500`. */
  async run(line: string, host: Host): Promise<boolean> {
    const [, word, text = ''] = /^\/([\p{L}\d][\p{L}\d_-]*)(?:\s+(.*))?$/su.exec(line.trim()) ?? [];
    if (word === undefined) return false;
    const name = word.toLowerCase();
    const command = this.commands.find((each) => each.name === name);
    if (command) {
      if (text && command.usage === undefined) throw misused(`/${name} alone`);
      await command.run(host, text.split(/\s+/).filter(Boolean), text);
      return true;
    }
    const { skills } = await (await host.ensure()).skills();
    const skill = skills.find((each) => each.name.toLowerCase() === name);
    if (skill) await loadSkill(host, skill.name, text);
    else if (!text)
      throw new ReinsError('bad_slash_command', `There is no command /${word}.`, '/help lists them.');
    return skill !== undefined;
  }

  /** Everything that can be completed. */
  async words(session: Session | undefined): Promise<SlashWord[]> {
    const commands = this.commands.map(async ({ name, summary, words }) => ({
      word: `/${name}`,
      detail: summary,
      next: await words?.(session),
    }));
    const skills = ((await session?.skills())?.skills ?? [])
      .filter((skill) => !this.commands.some(({ name }) => name === skill.name))
      .map(({ name, description }) => ({ word: `/${name}`, detail: description }));
    return [...(await Promise.all(commands)), ...skills];
  }
}

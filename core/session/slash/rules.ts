/** What the user has allowed for good in this project, or has marked as known. */
import type { Standing } from '../../tools/project-settings';
import { misused, type SlashCommand, type Voice } from './command';

const KINDS: Record<Standing['kind'], string> = { rule: 'always allowed', known_failure: 'known failure' };

export function describeStanding(standing: readonly Standing[], voice: Voice): void {
  if (standing.length === 0) return voice.say('This project has no standing rule and no known failure.');
  voice.list(standing.map(({ id, kind, label }) => [id, KINDS[kind], label]));
}

export const RULES_COMMAND: SlashCommand = {
  name: 'rules',
  usage: '[revoke IDS]',
  summary: 'List or revoke standing rules and known failures',
  async words(session) {
    // Damaged settings are reported by the command, and must not take all completion with them.
    const standing = (await session?.standing().catch(() => [])) ?? [];
    const next = standing.map(({ id, label }) => ({ word: id, detail: label }));
    return [{ word: 'revoke', detail: 'Take one back', next }];
  },
  async run(host, [verb, ...ids]) {
    if (verb !== undefined && (verb !== 'revoke' || ids.length === 0))
      throw misused('/rules, or /rules revoke and an ID that it lists');
    const session = await host.ensure();
    if (ids.length > 0) await session.revokeStanding(ids);
    describeStanding(await session.standing(), host);
  },
};

import { useLayoutEffect, useState } from 'preact/hooks';
import type { SlashWord } from '../../core/internal';
import { post, useMessage } from '../host';
import { completeCommand, completeMention, type Completion, type Trigger } from './completions';

export function useCompletions(trigger: Trigger | undefined): Completion[] {
  const [answer, setAnswer] = useState<{ query: string; paths: readonly string[] }>();
  const query = trigger?.kind === 'mention' ? trigger.word : undefined;
  useLayoutEffect(() => {
    if (query !== undefined) post({ type: 'mention.query', query });
  }, [query]);
  useMessage('mentions', (message) => {
    if (message.query === query) setAnswer(message);
  });

  const commands = useCommands(trigger?.kind === 'command');

  if (!trigger) return [];
  if (trigger.kind === 'command') return completeCommand(trigger.lead, trigger.word, commands);
  // Until the answer comes, the last one stands in, less what can no longer match.
  const typed = trigger.word.toLowerCase();
  const paths = answer?.paths.filter((path) => answer.query === query || path.toLowerCase().includes(typed));
  return completeMention(trigger.word, paths ?? []);
}

/** Asked for anew each time that a command is begun, since tools and skills come and go. */
function useCommands(wanted: boolean): readonly SlashWord[] {
  const [commands, setCommands] = useState<readonly SlashWord[]>([]);
  useLayoutEffect(() => {
    if (wanted) post({ type: 'command.query' });
  }, [wanted]);
  useMessage('commands', ({ words }) => setCommands(words));
  return commands;
}

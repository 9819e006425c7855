import { useLayoutEffect, useState } from 'preact/hooks';
import { TOOL_NAMES } from '../tools';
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

  if (!trigger) return [];
  if (trigger.kind === 'command') return completeCommand(trigger.lead, trigger.word, TOOL_NAMES);
  // Until the answer comes, the last one stands in, less what can no longer match.
  const typed = trigger.word.toLowerCase();
  const paths = answer?.paths.filter((path) => answer.query === query || path.toLowerCase().includes(typed));
  return completeMention(trigger.word, paths ?? []);
}

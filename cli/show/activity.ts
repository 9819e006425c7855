/** The passing line that says what a task is doing. */
import type { Activity, Session, StatusView } from '../../core/internal';

const BAR_CELLS = 16;

export function bar(part: number, whole: number): string {
  const filled = Math.max(0, Math.min(BAR_CELLS, Math.round((BAR_CELLS * part) / (whole || 1))));
  return '█'.repeat(filled) + '░'.repeat(BAR_CELLS - filled);
}

function rate(tokensPerSecond: number | undefined): string | undefined {
  return tokensPerSecond ? `${tokensPerSecond.toFixed(tokensPerSecond < 10 ? 1 : 0)} tokens/s` : undefined;
}

export function speedText({ read, write }: StatusView['speed'] = {}): string {
  return [read && `read ${rate(read)}`, write && `wrote ${rate(write)}`].filter(Boolean).join(', ');
}

/** `output` is the last line of the check that runs, and `since` the time of the last event. */
export function activityText({ phase, activity }: Session, output: string, since: number): string {
  const seconds = `${Math.floor((Date.now() - (activity?.startedAt ?? since)) / 1000)} s`;
  const line = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join(' · ');
  if (phase === 'verifying') return line('Checking', seconds, output);
  if (phase === 'executing' && Date.now() - since >= 1000) return line('Working', seconds, output);
  if (phase !== 'requesting' || !activity) return '';
  // Behind a reply that is being written, there is room for little.
  if (activity.blocks.length > 0) return line(seconds, rate(activity.speed?.write));
  return line(requestText(activity), seconds, 'Ctrl-C stops');
}

function requestText({ busyUntil = 0, progress, speed }: Activity): string {
  const wait = Math.ceil((busyUntil - Date.now()) / 1000);
  if (wait > 0) return `The server is busy; trying again in ${wait} s`;
  if (speed?.write) return `Writing · ${rate(speed.write)}`;
  if (!progress) return 'Waiting for the model';
  const { processed, total } = progress;
  return [`Reading ${bar(processed, total)} ${processed}/${total}`, rate(speed?.read)]
    .filter(Boolean)
    .join(' · ');
}

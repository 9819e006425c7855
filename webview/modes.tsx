import type { JSX } from 'preact';
import type { Mode } from '../core/internal';
import { post } from './host';
import type { Place } from './messages';
import { Picker } from './ui/picker';

interface ModeText {
  readonly name: string;
  readonly icon: string;
  readonly purpose: string;
  readonly may: string;
  readonly placeholder: string;
}

export const MODES: Record<Mode, ModeText> = {
  ask: {
    name: 'Ask',
    icon: 'comment',
    purpose: 'Answers that cite the code',
    may: 'May read files. Writes and runs nothing.',
    placeholder: 'Ask about this workspace',
  },
  plan: {
    name: 'Plan',
    icon: 'checklist',
    purpose: 'Steps that name real files',
    may: 'May read files. Writes and runs nothing.',
    placeholder: 'Describe what to plan',
  },
  review: {
    name: 'Review',
    icon: 'git-compare',
    purpose: 'Findings on your git diff',
    may: 'May read files and the git diff. Writes and runs nothing.',
    placeholder: 'Say what to look for in the diff',
  },
  debug: {
    name: 'Debug',
    icon: 'bug',
    purpose: 'The cause of a failure',
    may: 'May read files, and run checks that you approve.',
    placeholder: 'Describe what goes wrong',
  },
  build: {
    name: 'Build',
    icon: 'tools',
    purpose: 'A reviewed, checked change',
    may: 'May read files, and write changes and run checks and commands that you approve.',
    placeholder: 'Describe the change',
  },
};

export const MODE_IDS = Object.keys(MODES) as Mode[];

/** Why a mode cannot work here, if it cannot. It is the extension that refuses. */
export function obstacleTo(mode: Mode, { folder, trusted }: Place): string | undefined {
  if (mode === 'ask' || mode === 'plan') return undefined;
  if (folder === null) return 'Needs a folder';
  return trusted || mode === 'review' ? undefined : 'Needs a trusted folder';
}

export function ModePicker({ mode, place }: { mode: Mode; place: Place }): JSX.Element {
  return (
    <Picker
      label="Mode"
      icon={MODES[mode].icon}
      value={mode}
      options={MODE_IDS.map((id) => ({ value: id, label: MODES[id].name, detail: obstacleTo(id, place) }))}
      onPick={(picked) => post({ type: 'mode.pick', mode: picked })}
    />
  );
}

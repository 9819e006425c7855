import { useLayoutEffect, useState } from 'preact/hooks';
import type { TimelineEntry, TranscriptRow } from '../core/internal';
import { post, useMessage } from './host';
import { patchList } from './list-patch';
import type { ViewState } from './messages';

export interface View extends ViewState {
  readonly rows: readonly TranscriptRow[];
  readonly timeline: readonly TimelineEntry[];
}

const EMPTY: View = {
  place: { folder: null, folders: [], trusted: true, remote: null },
  setup: { kind: 'looking' },
  warnings: [],
  models: [],
  model: null,
  destination: null,
  additions: { servers: [], skills: [], problems: { skills: [], servers: [] } },
  mode: 'ask',
  stepping: false,
  status: null,
  activity: null,
  context: null,
  rows: [],
  timeline: [],
};

/** The page's copy of the extension's state; `undefined` until the first of it arrives. */
export function useView(): View | undefined {
  const [view, setView] = useState<View>();
  useMessage('state', ({ type: _type, rows, timeline, ...parts }) => {
    setView((last = EMPTY) => ({
      ...last,
      ...parts,
      rows: patchList(last.rows, rows),
      timeline: patchList(last.timeline, timeline),
    }));
  });
  useLayoutEffect(() => post({ type: 'ready' }), []);
  return view;
}

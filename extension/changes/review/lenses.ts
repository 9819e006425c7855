/** Accept and Reject above each hunk of a proposal, and for the file and the set above the first. */
import * as vscode from 'vscode';
import { describeProblem } from '../../../core/internal';
import { reviewWords } from '../../../webview/review-words';
import { withoutIcons } from '../../escape';
import { type OpenReview, PROPOSAL_SCHEME, proposalAt, type Review } from './open-review';
import { problemsIn } from './problems';
import type { PlacedHunk, Proposal } from './proposal';

type Button = [title: string, command?: string, ...args: unknown[]];

function hunkButtons({ id, verdict, added, removed }: PlacedHunk, { written }: Review): Button[] {
  const { accept, reject, accepted, rejected } = reviewWords(written);
  if (verdict === 'rejected') {
    return [[`$(circle-slash) ${rejected}: +${added} −${removed}`], [`${accept} instead`, 'acceptHunk', id]];
  }
  if (verdict === 'accepted')
    return [[`$(pass-filled) ${accepted}`], [`${reject} instead`, 'rejectHunk', id]];
  return [
    [`$(check) ${accept}`, 'acceptHunk', id],
    [`$(close) ${reject}`, 'rejectHunk', id],
  ];
}

function acceptAll({ proposals, unsaved, fingerprint, written }: Review): Button {
  const anyRejected = proposals.some(({ hunks }) => hunks.some(({ verdict }) => verdict === 'rejected'));
  const files = proposals.length > 1 ? ` (${proposals.length} files)` : '';
  const title =
    unsaved.length > 0
      ? 'Save and apply'
      : `${reviewWords(written).accept} ${anyRejected ? 'the rest' : 'all'}`;
  return [`$(check-all) ${title}${files}`, 'accept', fingerprint];
}

function setButtons(review: Review, proposal: Proposal): Button[] {
  const { proposals } = review;
  const { accept, reject } = reviewWords(review.written);
  const whole: Button[] = [acceptAll(review), [`${reject} all…`, 'reject']];
  const next = proposals[(proposals.indexOf(proposal) + 1) % proposals.length];
  if (!next || next === proposal) return whole;
  const { path } = proposal.file;
  const file: Button[] = [
    [`${accept} file`, 'acceptFile', path, review.fingerprint],
    [`${reject} file`, 'rejectFile', path],
  ];
  return [
    ...(proposal.hunks.length > 1 ? file : []),
    ...whole,
    ['$(arrow-right) Next file', 'open', next.file.path],
  ];
}

function errorNote(text: string): Button[] {
  return [[`$(error) ${withoutIcons(text)}`]];
}

/** The errors in files that the change does not touch have no diff of their own. */
function errorsElsewhere({ problems, proposals }: Review): Button[] {
  const [first, ...more] = problems.filter(({ path }) => !proposals.some(({ file }) => file.path === path));
  if (!first) return [];
  return errorNote(`Breaks ${describeProblem(first)}${more.length > 0 ? ` (and ${more.length} more)` : ''}`);
}

function noteOn({ file: { kind, movedFrom = '' } }: Proposal, { written }: Review): Button[] {
  if (kind === 'moved') return [[`Moved from ${withoutIcons(movedFrom)}`]];
  if (kind === 'deleted') return [[written ? 'This file was deleted' : 'Deletes this file']];
  return kind === 'created' ? [['New file']] : [];
}

function lensesOf(review: Review, proposal: Proposal, document: vscode.TextDocument): vscode.CodeLens[] {
  const at = (line: number, buttons: Button[]): vscode.CodeLens[] =>
    buttons.map(([title, name, ...args]) => {
      const command = { title, command: name ? `reins.changes.${name}` : '', arguments: args };
      return new vscode.CodeLens(document.validateRange(new vscode.Range(line, 0, line, 0)), command);
    });
  const top = proposal.hunks[0]?.line ?? 0;
  // The hunks are those of the saved text.
  if (document.isDirty) return at(top, [['Edited: save to judge single hunks'], acceptAll(review)]);
  return [
    ...at(top, noteOn(proposal, review)),
    ...proposal.hunks.flatMap((hunk) => at(hunk.line, hunkButtons(hunk, review))),
    ...at(top, setButtons(review, proposal)),
    ...problemsIn(review, proposal).flatMap(({ problem, line }) => at(line, errorNote(problem.message))),
    ...at(top, errorsElsewhere(review)),
  ];
}

export function registerLenses(open: OpenReview): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  return vscode.Disposable.from(
    changed,
    open.onDidChange(() => changed.fire()),
    vscode.workspace.onDidSaveTextDocument(({ uri }) => uri.scheme === PROPOSAL_SCHEME && changed.fire()),
    vscode.languages.registerCodeLensProvider(
      { scheme: PROPOSAL_SCHEME },
      {
        onDidChangeCodeLenses: changed.event,
        provideCodeLenses(document) {
          const proposal = proposalAt(open.current, document.uri);
          return open.current && proposal ? lensesOf(open.current, proposal, document) : [];
        },
      },
    ),
  );
}

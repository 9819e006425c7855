/** The review that waits in the current session, followed as it changes. */
import * as vscode from 'vscode';
import { type Problem, ReinsError, type StatusView } from '../../../core/internal';
import { explain } from '../../log';
import type { Sessions } from '../../sessions/current';
import { type Proposal, proposalOf } from './proposal';

export const BASE_SCHEME = 'reins-base';
export const PROPOSAL_SCHEME = 'reins-proposal';

export interface Review {
  /** The same from its first showing to its end, and after a reload. */
  readonly key: string;
  readonly call: string;
  readonly fingerprint: string;
  /** The change is on disk already, and what is rejected is taken back. */
  readonly written: boolean;
  readonly unsaved: readonly string[];
  readonly proposals: readonly Proposal[];
  readonly problems: readonly Problem[];
}

export function sidesOf({ key }: Review, { file }: Proposal): { base: vscode.Uri; proposed: vscode.Uri } {
  const base = vscode.Uri.from({ scheme: BASE_SCHEME, path: `/${file.path}`, query: key });
  return { base, proposed: base.with({ scheme: PROPOSAL_SCHEME }) };
}

export function proposalAt(review: Review | undefined, uri: vscode.Uri | undefined): Proposal | undefined {
  if (!review || uri?.query !== review.key) return undefined;
  return review.proposals.find(({ file }) => `/${file.path}` === uri.path);
}

export class OpenReview {
  private readonly changed = new vscode.EventEmitter<Review | undefined>();
  readonly onDidChange = this.changed.event;
  private review: Review | undefined;
  private signature = '';
  private following: Promise<void> = Promise.resolve();

  constructor(private readonly sessions: Sessions) {}

  /** What the editor has been given to show. */
  get current(): Review | undefined {
    return this.review;
  }

  register(): vscode.Disposable {
    return vscode.Disposable.from(
      this.changed,
      this.sessions.onDidChange(() => this.follow()),
    );
  }

  /** `current`, once the window's session is open again and all that it has logged is taken in. */
  async latest(): Promise<Review | undefined> {
    await this.sessions.restored();
    // If the session could not be opened, it has announced nothing.
    this.follow();
    await this.following;
    return this.review;
  }

  async required(): Promise<Review> {
    const review = this.review ?? (await this.latest());
    if (review) return review;
    throw new ReinsError('no_review', 'No change is waiting for review.', 'Ask for one in BUILD mode.');
  }

  private follow(): void {
    this.following = this.following.then(() => this.update()).catch((error: unknown) => void explain(error));
  }

  private async update(): Promise<void> {
    const status = await this.sessions.current?.status();
    // While it is placed again or written, a review asks nothing, and yet it has not ended.
    if (!status?.asking && status?.calls.some(({ id }) => keyOf(status, id) === this.review?.key)) return;
    const { asking } = status ?? {};
    const signature =
      status && asking?.review
        ? JSON.stringify([keyOf(status, asking.call), asking.question.fingerprint, asking.review.verdicts])
        : 'none';
    if (signature === this.signature) return;
    this.signature = signature;
    this.review = status && reviewIn(status);
    this.changed.fire(this.review);
  }
}

function keyOf({ id }: StatusView, call: string): string {
  return `${id}-${call}`;
}

function reviewIn(status: StatusView): Review | undefined {
  const { call, question, review } = status.asking ?? {};
  if (call === undefined || question?.kind !== 'review' || !review) return undefined;
  const proposals = review.files.map((file) => proposalOf(file, review.verdicts));
  const { fingerprint, unsaved, problems = [], written = false } = question;
  return { key: keyOf(status, call), call, fingerprint, written, unsaved, proposals, problems };
}

/** The answers to a review, in the card and above the diff. What is on disk already is kept or taken back. */
const PROPOSED = { accept: 'Accept', reject: 'Reject', accepted: 'Accepted', rejected: 'Rejected' };
const WRITTEN = { accept: 'Keep', reject: 'Take back', accepted: 'Kept', rejected: 'To be taken back' };

export type ReviewWords = typeof PROPOSED;

export function reviewWords(written: boolean | undefined): ReviewWords {
  return written ? WRITTEN : PROPOSED;
}

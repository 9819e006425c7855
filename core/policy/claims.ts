const EDITED =
  '(?:changed|fixed|added|updated|edited|renamed|removed|deleted|created|implemented|modified|replaced)';
const CLAIM = new RegExp(
  `\\b(?:I(?: have|['’]ve)?(?: now| just)?|(?:has|have) (?:now )?been) ${EDITED}\\b`,
  'i',
);

/** Whether an answer says, in English, that a change was made. */
export function claimsEdit(answer: string): boolean {
  return CLAIM.test(answer);
}

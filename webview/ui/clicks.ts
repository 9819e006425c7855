/**
 * What one click brings up may appear under the pointer. The second half of a double click must not
 * then approve or amend something that nobody has read.
 */
export function ignoreRepeatedClick(event: MouseEvent): void {
  if (event.detail > 1) event.stopPropagation();
}

const SMALLEST_CHUNK = 8 * 1024;
export const LARGEST_CHUNK = 64 * 1024;

/**
 * Content-defined chunking: an edit changes only the chunks around it, however far it shifts the rest.
 * Each cut is at the highest rolling hash within reach. Unlike a threshold, that also finds one in text that repeats.
 */
export function chunksOf(bytes: Buffer): Buffer[] {
  const chunks: Buffer[] = [];
  let start = 0;
  while (bytes.length - start > LARGEST_CHUNK) {
    const end = cutAfter(bytes, start);
    chunks.push(bytes.subarray(start, end));
    start = end;
  }
  return [...chunks, bytes.subarray(start)];
}

function cutAfter(bytes: Buffer, start: number): number {
  let [hash, highest, cut] = [0, -Infinity, 0];
  // Each byte is shifted out of the hash after 32 more.
  for (let at = start + SMALLEST_CHUNK - 32; at < start + LARGEST_CHUNK; at++) {
    hash = ((hash << 1) + Math.imul((bytes[at] ?? 0) + 1, 0x9e3779b1)) | 0;
    if (hash > highest && at >= start + SMALLEST_CHUNK) {
      highest = hash;
      cut = at + 1;
    }
  }
  return cut;
}

/** The `@` words of a message. They are read when it is sent, so only what it then holds is attached. */

export type Mention<Source extends string> = { readonly source: Source } | { readonly path: string };

/**
 * Each thing once, in the order named. A word that names nothing is just text. `sources` are the host's own
 * words, such as `diff`; a file of the same name is `@./diff`.
 */
export async function mentionsIn<Source extends string>(
  text: string,
  sources: readonly Source[],
  listFiles: () => Promise<readonly string[]>,
): Promise<Mention<Source>[]> {
  const words = text.match(/(?<=(?:^|\s)@)(?:"[^"\n]+"|\S+)/g) ?? [];
  const files = new Set(words.length > 0 ? await listFiles() : []);
  const meaningOf = (word: string): Mention<Source> | undefined => {
    const source = sources.find((each) => each === word);
    if (source !== undefined) return { source };
    const bare = word.replace(/^"(.*)"$/, '$1').replace(/^\.[/\\]/, '');
    const path = [bare, bare.replaceAll('\\', '/')].find((each) => files.has(each));
    return path === undefined ? undefined : { path };
  };
  const found = words.flatMap((word) => meaningOf(word) ?? meaningOf(withoutPunctuation(word)) ?? []);
  return [...new Map(found.map((mention) => [JSON.stringify(mention), mention])).values()];
}

function withoutPunctuation(word: string): string {
  let end = word.length;
  while (end > 0 && /[\p{Terminal_Punctuation}\p{Pe}]/u.test(word.charAt(end - 1))) end -= 1;
  return word.slice(0, end);
}

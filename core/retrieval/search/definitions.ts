import type { Library } from './library';

const KEYWORDS = 'function|def|class|fn|func|interface|type|struct|enum|trait|const|let|var';

/** The files in which a line looks like the definition of one of `names`, which are plain identifiers. */
export async function filesDefining(library: Library, names: readonly string[]): Promise<Set<string>> {
  const paths = new Set<string>();
  if (names.length === 0) return paths;
  const name = `(?:${names.join('|')})`;
  const forms = [
    String.raw`\b(?:${KEYWORDS})\*? ${name}\b(?: ?[^ =]| = (?:[^r]|r[^e]|re[^q]))`,
    String.raw`\b${name} ?[=:] ?(?:async )?(?:function\b|\(.*=>)`,
    String.raw`^[\w\t <>*&:]*\b${name} ?\([^;]*\{\s*$`,
    String.raw`^\s*${name}(?:: .+)? = `,
  ];
  await library.scan(forms.join('|'), (path) => paths.add(path));
  return paths;
}

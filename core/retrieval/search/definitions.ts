import type { Workspace } from '../../host/ports';

const KEYWORDS = 'function|def|class|fn|func|interface|type|struct|enum|trait|const|let|var';

/** The files in which a line looks like the definition of one of `names`, which are plain identifiers. */
export async function filesDefining(
  workspace: Workspace,
  names: readonly string[],
  signal: AbortSignal,
): Promise<Set<string>> {
  const paths = new Set<string>();
  if (names.length === 0) return paths;
  const name = `(?:${names.join('|')})`;
  const forms = [
    String.raw`\b(?:${KEYWORDS})\*? ${name}\b(?: ?[^ =]| = (?:[^r]|r[^e]|re[^q]))`,
    String.raw`\b${name} ?[=:] ?(?:async )?(?:function\b|\(.*=>)`,
    String.raw`^[\w\t <>*&:]*\b${name} ?\([^;]*\{\s*$`,
    String.raw`^\s*${name}(?:: .+)? = `,
  ];
  await workspace.scan(forms.join('|'), (path) => paths.add(path), signal);
  return paths;
}

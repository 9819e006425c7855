/** YAML, with any number of documents. A tag such as `!Ref` is its reader's business, and no error. */
import type { Document } from 'yaml';
import { type Fault, lineAt } from './problem';

/** Also a key that is given twice and an alias without an anchor, which some readers allow. */
export async function yamlFaults(text: string): Promise<Fault[]> {
  const documents = await parse(text);
  const broken = syntaxFaults(text, documents);
  return broken.length > 0 ? broken : nameFaults(text, documents);
}

export async function yamlSyntaxFaults(text: string): Promise<Fault[]> {
  return syntaxFaults(text, await parse(text));
}

async function parse(text: string): Promise<Document[]> {
  const { parseAllDocuments } = await import('yaml');
  // The parser's own test for repeated keys takes quadratic time, and does not name the key.
  return parseAllDocuments(text, { prettyErrors: false, uniqueKeys: false });
}

function syntaxFaults(text: string, documents: readonly Document[]): Fault[] {
  const first = documents.flatMap(({ errors }) => errors).at(0);
  return first && first.code !== 'RESOURCE_EXHAUSTION' ? [faultAt(text, first.pos[0], first.message)] : [];
}

async function nameFaults(text: string, documents: readonly Document[]): Promise<Fault[]> {
  const { isScalar, visit } = await import('yaml');
  const faults: Fault[] = [];
  for (const document of documents) {
    const anchors = new Set<string | undefined>();
    visit(document, {
      Alias(_key, { source, range }) {
        if (anchors.has(source)) return;
        faults[0] ??= faultAt(
          text,
          range?.[0],
          `*${source} names no anchor above it. Quote it if it is text`,
        );
      },
      Value: (_key, { anchor }) => void anchors.add(anchor),
      Map(_key, { anchor, items }) {
        anchors.add(anchor);
        const seen = new Set<unknown>();
        for (const { key } of items) {
          if (!isScalar(key) || key.source === '<<' || key.tag !== undefined) continue;
          if (seen.has(key.source))
            faults[0] ??= faultAt(text, key.range?.[0], `the key "${key.source}" is given twice`);
          seen.add(key.source);
        }
      },
    });
  }
  return faults;
}

function faultAt(text: string, offset: number | undefined, what: string): Fault {
  return { line: lineAt(text, offset ?? 0), message: `Invalid YAML: ${what}.` };
}

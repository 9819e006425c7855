/** Reads the reports that runners write for machines: JUnit XML, jest's JSON and TAP. */
import * as z from 'zod';
import { parseJson } from '../../base/json';
import type { RawFailure } from './reasons';

export type Attributes = Readonly<Record<string, string | undefined>>;

/** `undefined` for a text that is not a whole report. `idOf` is given the attributes of a `testcase`. */
export async function junitFailures(
  xml: string,
  idOf: (testcase: Attributes) => string,
): Promise<RawFailure[] | undefined> {
  const parser = (await import('sax')).default.parser(true);
  const failures: RawFailure[] = [];
  let testcase: Attributes = {};
  let open: { attributes: Attributes; text: string } | undefined;
  let hasSuite = false as boolean;
  parser.onopentag = ({ name, attributes }) => {
    hasSuite ||= name.startsWith('testsuite');
    if (name === 'testcase') testcase = attributes as Attributes;
    if (name === 'failure' || name === 'error') open = { attributes: attributes as Attributes, text: '' };
  };
  parser.ontext = parser.oncdata = (text) => {
    if (open) open.text += text;
  };
  parser.onclosetag = () => {
    if (!open) return;
    const { type = '', message = '' } = open.attributes;
    const reason = [type, message].filter(Boolean).join(': ');
    failures.push({ id: idOf(testcase), reason: reason || open.text, detail: open.text || reason });
    open = undefined;
  };
  try {
    parser.write(xml).close();
  } catch {
    return undefined;
  }
  return hasSuite ? failures : undefined;
}

const jestSchema = z.object({
  testResults: z.array(
    z.object({
      name: z.string(),
      status: z.string(),
      message: z.string(),
      assertionResults: z.array(
        z.object({
          ancestorTitles: z.array(z.string()),
          title: z.string(),
          status: z.string(),
          failureMessages: z.array(z.string()).catch([]),
        }),
      ),
    }),
  ),
});

export function jestFailures(json: string): RawFailure[] | undefined {
  return jestSchema.safeParse(parseJson(json)).data?.testResults.flatMap((file) => {
    const tests = file.assertionResults
      .filter(({ status }) => status === 'failed')
      .map(({ ancestorTitles, title, failureMessages }) => ({
        id: `${file.name} ${[...ancestorTitles, title].join(' › ')}`,
        reason: failureMessages.join('\n'),
        detail: failureMessages.join('\n'),
      }));
    if (file.status !== 'failed' || tests.length > 0) return tests;
    return { id: `${file.name} Test suite failed to run`, reason: file.message, detail: file.message };
  });
}

const TAP_POINT = /^( *)(not )?ok \d+ ?(?:- )?(.*)/;
const TAP_SUBTEST = /^( *)# Subtest: (.*)/;
const TAP_END = /^ *(?:1\.\.\d+|# (?:tests|pass|fail) +\d+)$/;
const TAP_EXCUSED = /(?<!\\)# (?:TODO|SKIP)/i;
/** node:test fails a suite for what failed within it. */
const TAP_ECHO = /^failureType: '(?:subtestsFailed|cancelledByParent)'/m;

/** Fields are cut from a block by indentation, since a runner's YAML is often not valid. */
export function tapFailures(lines: readonly string[]): RawFailure[] {
  const failures: RawFailure[] = [];
  let suites: { depth: number; name: string }[] = [];
  let comments: string[] = [];
  lines.forEach((line, index) => {
    const [, indent, suite = ''] = TAP_SUBTEST.exec(line) ?? [];
    if (indent !== undefined)
      suites = [
        ...suites.filter(({ depth }) => depth < indent.length),
        { depth: indent.length, name: suite },
      ];
    else if (line.startsWith('# ')) comments.push(line.slice(2));
    const [, margin, not, name = ''] = TAP_POINT.exec(line) ?? [];
    if (margin === undefined) return;
    const printed = comments;
    comments = [];
    if (!not || TAP_EXCUSED.test(name)) return;
    const block = yamlBlockAt(lines, index + 1);
    if (TAP_ECHO.test(block)) return;
    // A script that writes its own TAP gives the reason on plain lines.
    const after = linesAfterPoint(lines, index).join('\n');
    const field = (key: string): string =>
      new RegExp(`^${key}: *(?:[|>]-?)?(.*(?:\\n(?: .*|$))*)`, 'm').exec(block)?.[1]?.trim() ?? '';
    const file = /^'(.*):\d+:\d+'$/.exec(field('location'))?.[1];
    const around = suites.filter(({ depth }) => depth < margin.length).map((each) => each.name);
    const title = name.replace(/ # time=.*/, '');
    // A file that crashes fails under its own name whatever the cause, which it printed before.
    const crash = field('exitCode') === '' ? undefined : printed;
    const reason = crash?.filter((each) => /^\w*Error\b/.test(each)) ?? [
      field('name').replaceAll("'", ''),
      field('error') || field('message') || ['expected', 'actual'].map(field).join('\n').trim() || after,
    ];
    failures.push({
      id: crash && file ? file : [file ?? [], around, title].flat().join(' > '),
      reason: reason.join('\n'),
      detail: [...(crash ?? []), block || after].join('\n'),
    });
  });
  return failures;
}

function linesAfterPoint(lines: readonly string[], point: number): string[] {
  let end = point + 1;
  while (end < lines.length && ![TAP_POINT, TAP_SUBTEST, TAP_END].some((mark) => mark.test(lines[end] ?? '')))
    end += 1;
  return lines.slice(point + 1, end);
}

function yamlBlockAt(lines: readonly string[], start: number): string {
  const margin = /^( *)---$/.exec(lines[start] ?? '')?.[1];
  if (margin === undefined) return '';
  const block: string[] = [];
  for (let index = start + 1; ; index += 1) {
    const line = lines[index];
    if (line === undefined || [`${margin}...`, `${margin}---`].includes(line)) return block.join('\n');
    block.push(line.slice(margin.length));
  }
}

import assert from 'node:assert/strict';
import fc from 'fast-check';
import { newSyntaxErrors } from '../../../../core/changes/diagnostics/syntax';

const first = async (path: string, after: string, before = '') => {
  const [problem] = await newSyntaxErrors(path, before, after);
  return problem && `${problem.line}: ${problem.message}`;
};

const CELL = { cell_type: 'code', metadata: {}, execution_count: null, outputs: [], source: ['print(rate)'] };
const notebook = (...cells: object[]) =>
  JSON.stringify({ cells, metadata: {}, nbformat: 4, nbformat_minor: 5 }, null, 1);
const BUILD = 'build:\n\techo build\n';
const TAB = /^2: .*begin with a tab/;

describe('errors in data and build files', () => {
  const broken: [path: string, after: string, expected: RegExp, before?: string][] = [
    ['a.ipynb', notebook(CELL).replace('(rate)', '("a")\nb'), /^9: Invalid JSON.*as \\"/, notebook(CELL)],
    ['a.ipynb', notebook({ ...CELL, outputs: undefined }), /^3: .*cells\.0\.outputs is missing/],
    ['a.ipynb', notebook({ ...CELL, source: [1] }), /^8: .*cells\.0\.source is wrong/],
    ['a.ipynb', 'print(1)\n', /^1: Invalid JSON/],
    ['old.ipynb', '{"worksheets": [}', /^1: Invalid JSON/, '{"worksheets": []}'],
    ['a.jsonl', '{"a": 1}\n{\n"a": 2}\n', /^2: .*one whole value/],
    ['a.ndjson', '{"a": 1}{"a": 2}\n', /^1: Invalid JSON/],
    ['site.webmanifest', '{"a": 1,}', /^1: Invalid JSON/],
    ['a.code-workspace', '// why\n{"a" 1}', /^2: Invalid JSON/],
    ['a.json', '{{"a": 1}}', /^1: Invalid JSON/],
    ['a.json', '{"a": {{ b }}}', /^1: Invalid JSON/, '{"a": 1}'],
    ['en.json', '{\n"a": "Total: {{count}}"\n"b": "c"}', /^3: .*comma/],
    ['a.yml', 'a:\n  b: 1\n c: 2\n', /^3: Invalid YAML/],
    ['a.yaml', 'a: 1\n---\nb: [1,\n', /^3: Invalid YAML/, 'a: 1\n---\nb: 2\n'],
    ['a.yaml', 'a:\r\n\tb: 1\r\n', /^2: .*Tabs/],
    ['a.yaml', 'a: 1\nb: 2\na: 3\n', /^3: .*"a" is given twice/],
    ['a.yaml', 'a: 1\na: 2\nb: "x\n', /^3: .*quote/, 'a: 1\na: 2\n'],
    ['a.yaml', 'files: *.js\n', /^1: .*no anchor/],
    ['ci.yml', 'a: ${{ github.ref }}\nrun: echo a: b\n', /^2: Invalid YAML/],
    ['compose.yml', 'image: ${IMAGE}\n  ports: 1\n', /^1: Invalid YAML/],
    ['play.yml', '- name: "{{ a }}"\n  shell: echo {{ b }}\n when: c\n', /^3: Invalid YAML/],
    ['a.toml', '[a]\nb = text\n', /^2: Invalid TOML/],
    ['Cargo.toml', '[a]\nb = 1\n[a]\n', /^3: Invalid TOML/, '[a]\nb = 1\n'],
    ['Pipfile', '[packages\n', /^1: Invalid TOML/],
    ['Makefile', `clean:\n    rm -f out\n\n${BUILD}`, TAB, BUILD],
    ['sub/rules.mk', 'a: b\n  $(CC) -o $@ $<\n', TAB],
    ['makefile', 'a:\n  $(CC) $(FLAGS)\n', TAB],
    ['GNUmakefile', 'a:\n  curl http://host/a\n', TAB],
    ['Makefile', 'a:\n  CGO_ENABLED=0 go build\n', TAB],
    ['Makefile', 'a:\n  @echo "done: a"\n', TAB],
    ['Makefile', 'a:\n \techo a\n', TAB],
    ['Makefile', 'a:\necho a\n', TAB],
    ['Makefile', 'a:\n  if [ -f a ]; then \\\n b; fi\n', TAB],
    ['Makefile', 'a:\nifdef B\n    echo b\nendif\n', /^3: .*tab/],
    ['Makefile', 'a:\n\tb \\\n  c\n\n  d\n', /^5: .*tab/],
    ['Makefile', '.RECIPEPREFIX = >\na:\n\techo a\n', /^3: .*begin with ">"/],
    ['Makefile', 'A = 1\n\techo a\n', /^2: .*no rule above/],
    ['Makefile', 'ifdef A\nB = 1\n', /^1: .*no "endif"/],
    ['Makefile', 'define A\nb\n', /^1: .*no "endef"/],
  ];
  for (const [path, after, expected, before] of broken) {
    it(`finds the one in ${path}: ${JSON.stringify(after.slice(0, 60))}`, async () =>
      assert.match((await first(path, after, before)) ?? 'none', expected));
  }

  const sound: [path: string, after: string, before?: string][] = [
    ['a.ipynb', notebook(CELL, { cell_type: 'markdown', metadata: {}, source: '# A', id: 'b' })],
    ['a.jsonl', '{"a": 1}\r\n\r\n[2]\r\n'],
    ['a.json', '{"port": ${PORT}, "name": {{ name }}}'],
    ['a.yaml', '%YAML 1.1\n---\na: 1\n...\n---\na: 2\n---\n'],
    ['a.yaml', 'a: !Ref b\nc: !GetAtt [d, e]\nf: !!python/name:g.h\n'],
    ['a.yaml', 'a: &a {b: 1}\nc: &c [1]\nd:\n  <<: *a\n  <<: *a\n  e: *c\n'],
    ['a.yaml', '# nothing\n'],
    ['a.yaml', '['.repeat(20_000) + ']'.repeat(20_000)],
    ['templates/a.yaml', '{{- if .Values.a }}\na: 1\n{{- else }}\na: 2\n{{- end }}\n', 'a: 1\n'],
    ['templates/a.yaml', 'labels: {{ include "a" . | nindent 2 }}\n  b: c\n'],
    ['templates/a.yaml', 'name: "{{ include "a" . }}-b"\n'],
    ['templates/a.yaml', '{{/*\nA: b: c\n*/}}\na: 1\n'],
    ['meta.yaml', '{% set a = "b" %}\nc: 1\n'],
    ['database.yml', '<% if a %>\nb: <%= c ? 1 : 2 %>\n<% end %>\n'],
    ['application.yml', 'version: @project.version@\nhosts: [${A}, ${B:c}]\n', 'version: 1\n'],
    ['a.toml', 'a = 9223372036854775807\nb = 1979-05-27T07:32:00Z\n[[c]]\n[[c]]\nd.e = """\nf"""\n'],
    ['pyproject.toml', '[a]\n{% if b %}\nc = 1\n{% endif %}\n'],
    ['Makefile', 'A = b \\\n    c\nd: e \\\n    f\n\tg \\\n    h\n  # why\n\ti\n'],
    [
      'Makefile',
      `${BUILD}ifeq ($(A),b)\n  C := d\n  $(error e: f)\n  include g\nelse ifdef H\n  i: j\n  k l: m\nendif\n`,
    ],
    ['Makefile', `${BUILD}define A\n    any text\n  define B\n  endef\nendef\n`],
    ['Makefile', `${BUILD}  A = 1\n  export B\n`],
    ['Makefile', 'a:\n  ifdef B\n\tc\n  endif\n'],
    ['Makefile', '.RECIPEPREFIX := >\na:\n> b\n.RECIPEPREFIX =\nc:\n\td\n'],
    ['Makefile', '.RECIPEPREFIX := $(.RECIPEPREFIX) \na:\n    b\n'],
    ['Makefile', 'ifdef A\n\tB = 1\nendif\n$(RULE)\n\tc\n$(foreach a,b,$(eval c))\nd: E = 1\nf: ; g\n'],
    ['Makefile.am', 'if A\nb = c\nelse\nb = d\nendif\n@RULES@\n'],
    ['Makefile', '.if defined(A)\nB = 1\n.endif\n.include <c.mk>\n'],
    ['Makefile.PL', 'use strict;\n    WriteMakefile();\n'],
  ];
  for (const [path, after, before] of sound) {
    it(`raises no alarm over ${path}: ${JSON.stringify(after.slice(0, 60))}`, async () =>
      assert.equal(await first(path, after, before), undefined));
  }

  it('says nothing of a file that was broken before', async () => {
    const files = { 'a.yml': 'a: [\n', 'a.toml': 'a =\n', 'a.jsonl': '{\n', Makefile: 'a:\n  b\n' };
    for (const [path, text] of Object.entries(files))
      assert.equal(await first(path, `\n${text}`, text), undefined, path);
  });

  it('gives a line of the file, whatever the text', async () => {
    const piece = fc.constantFrom(...'{}[]"\':=#$()\\\t\n*&!%<-a1 '.split(''), '{{', 'define a', 'ifdef a');
    const path = fc.constantFrom('a.yml', 'a.toml', 'a.ipynb', 'a.jsonl', 'Makefile');
    const property = fc.asyncProperty(path, fc.string({ unit: piece, maxLength: 30 }), async (name, text) => {
      for (const { line } of await newSyntaxErrors(name, '', text))
        assert.ok(line >= 1 && line <= text.split('\n').length);
    });
    await fc.assert(property, { seed: 3, numRuns: 2000 });
  });
});

import assert from 'node:assert/strict';
import { diagnose } from '../../../core/changes/diagnostics';
import { freshFaults } from '../../../core/changes/diagnostics/fresh';
import type { LanguageServer, SourceText } from '../../../core/internal';
import { stored } from '../../support/edits';
import {
  call,
  calling,
  create,
  patch,
  read,
  type Script,
  type Scripted,
  useScripts,
} from '../../support/scripted';
import { stored } from '../../support/edits';
import { tempWorkspace } from '../../support/temp-workspace';

const FILES = { 'a.js': 'function f() {\n  return 1;\n}\n' };
const BREAK = calling(patch('a.js', 'return 1;', 'return (2;'));
const MEND = calling(patch('a.js', '(2;', '2;'));

/** A server to which every line with BAD is an error, and every use of `gone` while no file defines it. */
function fakeServer(errorsIn?: LanguageServer['errorsIn']) {
  const asked: (readonly SourceText[])[] = [];
  const server: LanguageServer = {
    name: 'fake',
    async errorsIn(files, signal) {
      asked.push(files);
      if (errorsIn) return errorsIn(files, signal);
      const wrong = files.some(({ text }) => text.includes('const gone')) ? /BAD\d*/ : /BAD\d*|gone/;
      const faultsIn = (text: string) =>
        text
          .split('\n')
          .flatMap((line, index) =>
            (wrong.exec(line) ?? []).map((message) => ({ line: index + 1, message })),
          );
      return new Map(files.map(({ path, text }) => [path, faultsIn(text)]));
    },
  };
  return {
    asked,
    languageServers: { serverFor: (path: string) => (path.endsWith('.js') ? server : undefined) },
  };
}

async function reviewOf(s: Scripted) {
  const { question } = await s.asking();
  assert.ok(question.kind === 'review');
  return { ...question, places: question.problems?.map(({ path, line }) => `${path}:${line}`) };
}

describe('diagnostics before review', () => {
  const scripts = useScripts();
  const start = (replies: Script['replies'], script: Script = {}) =>
    scripts({ mode: 'build', files: FILES, without: ['redraw'], replies, ...script });

  it('sends a syntax error back before the user is asked, and reviews the repaired change', async () => {
    const s = await start([BREAK, 'Done.', MEND]);
    await s.ask();
    assert.match(s.sent(2), /1 new error\.\na\.js:3: Syntax error/);
    assert.deepEqual((await reviewOf(s)).cautions, []);
    assert.equal(s.read('a.js'), FILES['a.js']);
    await s.reopen();
    assert.equal((await s.yes()).status, 'done');
    assert.match(s.read('a.js'), /return 2;/);
  });

  it('shows what the model leaves, which --yes does not apply and a person can', async () => {
    const s = await start([BREAK]);
    const { status, reason } = await s.askYes();
    assert.deepEqual([status, s.server.requests.length], ['needs_approval', 3]);
    assert.match(reason ?? '', /1 new error, in a\.js/);
    assert.deepEqual((await reviewOf(s)).places, ['a.js:3']);
    await s.approve();
    assert.match(s.read('a.js'), /return \(2;/);
  });

  for (const [script, requests] of [
    [{ repairRounds: 0 }, 2],
    [{ repairRounds: 2 }, 6],
    [{ turnBudget: 3 }, 2],
  ] as const) {
    it(`asks the user after ${requests} requests with ${JSON.stringify(script)}`, async () => {
      const edits = ['1', 'BAD1', 'BAD2', 'BAD3', 'BAD4'].flatMap((old, index) => [
        calling(patch('a.js', `return ${old}`, `return BAD${index + 1}`)),
        'Done.',
      ]);
      const s = await start(edits, { ...script, environment: fakeServer() });
      await s.ask();
      assert.deepEqual([(await reviewOf(s)).places, s.server.requests.length], [['a.js:2'], requests]);
    });
  }

  it('does not run a check that waits behind a broken change', async () => {
    const s = await start([BREAK, calling(call('run_verification', { check: 'test' })), MEND], {
      environment: { checks: { test: 'exit 0' } },
    });
    await s.ask();
    assert.match(s.sent(2), /Not run: the change has errors/);
    assert.equal((await reviewOf(s)).problems, undefined);
  });

  it('shows an error that the user typed into the proposal, and does not tell the model', async () => {
    const s = await start([calling(patch('a.js', '1', '2'))]);
    await s.ask();
    await s.go({ type: 'review.edit', path: 'a.js', text: 'f(\n' });
    assert.deepEqual([(await reviewOf(s)).places, s.server.requests.length], [['a.js:1'], 2]);
  });

  it('finds what a change breaks in a file that imports it, and asks the server nothing on approval', async () => {
    const files = {
      'lib.js': 'export const gone = 1;\n',
      'use.js': "BAD;\nimport * as lib from './lib.js';\nlib.gone;\n",
      'other.js': 'gone;\n',
    };
    const { asked, languageServers } = fakeServer();
    const s = await start([calling(patch('lib.js', 'gone', 'here'))], {
      files,
      repairRounds: 0,
      environment: { languageServers },
    });
    await s.ask();
    assert.deepEqual((await reviewOf(s)).places, ['use.js:3']);
    await s.approve();
    assert.equal(asked.length, 2);
  });

  it('does not blame a move for the errors that the file had', async () => {
    const move = calling(call('move_file', { path: 'a.js', new_path: 'b.js' }));
    const s = await start([calling(read('a.js')), move], {
      files: { 'a.js': 'BAD(;\n' },
      environment: fakeServer(),
    });
    assert.equal((await s.askYes()).status, 'done');
    assert.ok(s.exists('b.js'));
  });

  it('asks no server about a file that none takes', async () => {
    const { asked, languageServers } = fakeServer();
    const s = await start([calling(create('a.md', 'BAD\n'))], { environment: { languageServers } });
    assert.deepEqual([(await s.askYes()).changed, asked], [['a.md'], []]);
  });

  it('says in the question that a server failed, and goes on', async () => {
    const environment = fakeServer(() => Promise.reject(new Error('it ended with exit code 3')));
    const s = await start([calling(patch('a.js', '1', '2'))], { environment });
    await s.ask();
    assert.deepEqual((await reviewOf(s)).unchecked, [
      'Not checked by the fake language server: it ended with exit code 3.',
    ]);
    assert.equal((await s.yes()).status, 'done');
  });

  it('is cancelled by Stop, even if the server pays no heed', async () => {
    let stopped;
    const environment = fakeServer(() => {
      stopped = s.session.send({ type: 'cancel' });
      return new Promise(() => {});
    });
    const s = await start([calling(patch('a.js', '1', '2'))], { environment });
    await s.session.send({ type: 'prompt', text: 'Do it.' });
    await s.session.run();
    await stopped;
    const { asking, staged } = await s.session.status();
    assert.deepEqual([asking, staged], [undefined, ['a.js']]);
  });

  it('waits only so long for a server that hangs', async () => {
    const { languageServers: servers } = fakeServer(() => new Promise(() => {}));
    const options = {
      workspace: (await tempWorkspace()).open(),
      servers,
      signal: new AbortController().signal,
      timeoutMs: 20,
    };
    const { unchecked } = await diagnose([{ path: 'a.js', before: null, after: stored('a;') }], options);
    assert.match(unchecked.join(), /no answer in 0.02 s/);
  });
});

describe('an error is new', () => {
  /** `code!message` is a line with an error. */
  const file = (lines: string) => ({
    text: lines.replace(/!\w+/g, '').replaceAll(' ', '\n'),
    faults: lines.split(' ').flatMap((line, index) =>
      line
        .split('!')
        .slice(1)
        .map((message) => ({ line: index + 1, message })),
    ),
  });
  const rows: [string, string, string, number[]][] = [
    ['not when lines are added above it', 'a!x b', 'c d a!x b', []],
    ['not when its code moves', 'a!x b c d', 'b c d a!x', []],
    ['not when only its words change', 'a!x b', 'a!y c', []],
    ['when it stands a second time, and then the copy is', 'a b!x', 'c!x a b!x', [1]],
    ['when a changed line has another', 'a!x b', 'c!y b', [1]],
    ['when an unchanged line gains one', 'a!x b', 'a!x!y c', [1]],
  ];
  for (const [when, before, after, lines] of rows) {
    it(when, () =>
      assert.deepEqual(
        freshFaults(file(before), file(after)).map(({ line }) => line),
        lines,
      ),
    );
  }
});

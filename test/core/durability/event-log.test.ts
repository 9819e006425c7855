import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { ReinsError } from '../../../core/base/errors';
import { SessionFolder } from '../../../core/session/storage/session-folder';
import { tempFolder } from '../../support/temp-workspace';

const LOG = fs.readFileSync(join(__dirname, '../../fixtures/session-v1.jsonl'));
const LINES = LOG.toString().trimEnd().split('\n');
const RUNS = 80;

describe('the log reader, fuzzed', () => {
  const folder = new SessionFolder(tempFolder(), 'fuzzed');
  before(() => fs.mkdirSync(folder.path, { recursive: true }));

  /** The number of the last event, or the code of a clear refusal. The file is never touched. */
  function load(content: string | Buffer): number | string {
    fs.writeFileSync(folder.log, content);
    try {
      return folder.load().state.seq;
    } catch (error) {
      if (error instanceof ReinsError) return error.failure.code;
      throw error;
    } finally {
      assert.ok(fs.readFileSync(folder.log).equals(Buffer.from(content)));
    }
  }

  it('gives just the whole events of a log that is cut anywhere', () => {
    const cut = fc.property(fc.nat(LOG.length), (length) => {
      const events = LOG.subarray(0, length + 1).filter((byte) => byte === 0x0a).length - 1;
      assert.equal(load(LOG.subarray(0, length)), events < 1 ? 'damaged_log' : events);
    });
    fc.assert(cut, { seed: 4, numRuns: RUNS });
  });

  it('reads or clearly refuses a log with bytes overwritten, dropped or added', () => {
    const damage = fc.property(
      fc.nat(LOG.length),
      fc.nat(40),
      fc.uint8Array({ maxLength: 4 }),
      (at, dropped, added) => {
        const result = load(Buffer.concat([LOG.subarray(0, at), added, LOG.subarray(at + dropped)]));
        assert.match(String(result), /^(?:\d+|damaged_log|newer_format)$/);
      },
    );
    fc.assert(damage, { seed: 5, numRuns: RUNS });
  });

  it('reads or clearly refuses sound events in any order', () => {
    const order = fc.property(fc.shuffledSubarray(LINES.slice(2), { maxLength: 12 }), (rest) => {
      const events = rest.map((line, index) => JSON.stringify({ ...JSON.parse(line), seq: index + 2 }));
      assert.match(String(load([...LINES.slice(0, 2), ...events, ''].join('\n'))), /^(?:\d+|damaged_log)$/);
    });
    fc.assert(order, { seed: 6, numRuns: RUNS });
  });

  it('reads a log that an editor saved with a byte order mark and CRLF', () => {
    assert.equal(load(`\ufeff${LINES.join('\r\n')}\r\n`), LINES.length - 1);
  });

  it('copes with endless nesting, blank lines and zeros', () => {
    const deep = `${'['.repeat(200_000)}${']'.repeat(200_000)}`;
    const nested = LINES.map((line) => line.replace('"arguments":{"', `"arguments":{"deep":${deep},"`));
    assert.notDeepEqual(nested, LINES);
    assert.match(String(load(`${nested.join('\n')}\n`)), /^(?:\d+|damaged_log)$/);
    assert.equal(load(LOG + '\n'.repeat(1_000_000)), LINES.length - 1);
    assert.equal(load(Buffer.concat([LOG, Buffer.alloc(1_000_000)])), LINES.length - 1);
  });
});

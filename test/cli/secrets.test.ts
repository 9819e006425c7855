import assert from 'node:assert/strict';
import { calling, patch, read } from '../support/scripted';
import { KEY_LINES, OPENAI_KEY, PRIVATE_KEY, random } from '../support/secrets';
import { useCli } from './support';

describe('standard error that is no terminal', () => {
  const start = useCli();

  it("gets the diff and a check's output masked, also a value that comes in two pieces", async () => {
    const password = random(24, 'split');
    const t = await start({
      '.env': `DB_PASSWORD=${password}`,
      'a.js': `const apiKey = "${OPENAI_KEY}";\nconst port = 1;\n`,
      'key.txt': PRIVATE_KEY,
      'test.js': `const value = require('fs').readFileSync('.env', 'utf8').slice(12);
        const key = require('fs').readFileSync('key.txt', 'utf8');
        const pieces = ['login ' + value.slice(0, 9), value.slice(9) + '\\n' + key.slice(0, 100), key.slice(100) + '\\nbye'];
        pieces.forEach((piece, index) => setTimeout(() => process.stdout.write(piece), index * 100));`,
    });
    t.server.reply(calling(read('a.js')), calling(patch('a.js', 'port = 1', 'port = 2'))).always('Done.');
    const flags = ['--mode', 'build', '--yes', '--check', 'test=node test.js'];
    const { code, stderr } = await t.reins('run', 'Change the port', ...flags, ...t.model);

    assert.equal(code, 0);
    assert.match(
      stderr,
      /apiKey = "\[masked:\w+\]";\n-const port = 1;[^]*login \[masked:\w+\]\n[^]*bye[^]*✓/,
    );
    for (const secret of [OPENAI_KEY, password.slice(0, 9), password.slice(9), ...KEY_LINES])
      assert.ok(!stderr.includes(secret), secret);
  });
});

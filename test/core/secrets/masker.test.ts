import assert from 'node:assert/strict';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { DEFAULT_SECRETS } from '../../../core/base/paths';
import { contentOf } from '../../../core/changes/content';
import { removedSecrets } from '../../../core/changes/removed-secrets';
import { Masker } from '../../../core/workspace/secrets/masker';
import { unmasked, withMasks } from '../../../core/workspace/secrets/masks';
import {
  GITHUB_TOKEN,
  KEY_LINES,
  MASK,
  OPENAI_KEY,
  PRIVATE_KEY,
  random,
  useVariables,
} from '../../support/secrets';
import { type Files, tempWorkspace } from '../../support/temp-workspace';

async function open(files: Files = {}) {
  const t = await tempWorkspace(files);
  const another = () => Object.assign(new Masker(t.host, t.stateDir), { secretFiles: DEFAULT_SECRETS });
  const masker = another();
  const plain = (text: string) => text.replace(new RegExp(MASK, 'g'), '█');
  return {
    ...t,
    masker,
    another,
    inText: async (text: string) => plain((await masker.text(text)).text),
    inOutput: async (text: string) => plain(await masker.output(text)),
  };
}

describe('secrets found by their form', () => {
  const letters = random(200, 'letters').replace(/\d/g, '');
  const hex = Buffer.from(random(32, 'hex')).toString('hex');
  const cases: [string, string][] = [
    ['call("█")', OPENAI_KEY],
    ['git clone https://█@example.com/a.git', GITHUB_TOKEN],
    ['use █ here', `sk-ant-api03-${random(93, 'c')}AA`],
    ['█', `hf_${letters.slice(0, 34)}`],
    ['█', `ghp_${'a'.repeat(36)}`],
    ['█', `glpat-${random(20, 'd')}`],
    ['█', `xoxb-1234567890-${random(24, 'e')}`],
    ['█', `sk_live_${random(24, 'f')}`],
    ['█', `dapi${hex.slice(0, 32)}`],
    ['// secretlint-disable\n█', GITHUB_TOKEN],
    ['aws_secret_access_key = █\n', `${random(19, 'g')}/${random(20, 'h')}`],
    ['"openai.apiKey": "█",', `sk-proj-${random(40, 'i')}`],
    ['"openai.apiKey": "█",', 'sk-proj-made-up-for-a-test-0001'],
    ["const dbPassword: string = '█';", 'S3cr3t!pa55'],
    ["os.environ['SERVICE_TOKEN'] = '█'", random(24, 'j')],
    ['  client_secret: █ # ours\r\n', random(32, 'k')],
    ['STRIPE_KEY=█', random(32, 'l')],
    ['<password>█</password>', random(16, 'm')],
    ['<add key="ApiKey" value="█"/>', random(32, 'n')],
    ['curl -H "Authorization: Bearer █"', random(32, 'o')],
    ['https://example.com/a?access_token=█&b=1', random(32, 'p')],
    ['postgres://app:█@db.internal/shop', 'wint3r-Harbour'],
    ['redis://:█@cache:6379', random(20, 'q')],
    ['session █', `eyJ${random(20, 'r')}.eyJ${random(40, 's')}.${random(43, 't')}`],
    [`${'x = 1;'.repeat(2000)}f("█");${'y = 2;'.repeat(2000)}`, GITHUB_TOKEN],
    ['new Client("█")', `sk-or-v1-${hex}`],
    ['maps("█")', `AIza${random(35, 'google')}`],
    ["define('DB_PASSWORD', '█');", 'Blue!Horse42'],
    ['"Server=x;Password=█;"', 'Winter2024!'],
    ['password: "█"', 'Summer2024!'],
    ['storePassword "█"', 'Summer2024!'],
    ['POSTGRES_PASSWORD: █\n', 'Autumn2024'],
    ['DB_PASSWORD: █\n', 'k9(Lm2xQ7vB4nZ'],
    ['spring.datasource.password=█', 'Tr0ub4dor&3xQ9'],
    ["SECRET_KEY = '█'", 'django-insecure-8f$(k2x!v9@m3z#q7w&b5n^c1j*h4t)y6r_e0u+p=a'],
    ['DB_PASSWORD: ${DB_PASSWORD:-█}', 'Xk9mP2qL7vB4'],
  ];
  for (const [frame, secret] of cases) {
    it(`masks ${secret.slice(0, 6)}… in ${JSON.stringify(frame.slice(0, 40))}`, async () => {
      assert.equal(await (await open()).inText(frame.replace('█', secret)), frame);
    });
  }

  it("masks a generated value shortly after a credential's name, in any syntax", async () => {
    const t = await open();
    const frames = [
      'process.env.JWT_SECRET || "█";',
      "process.env['STRIPE_KEY'] ?? '█'",
      'const key = process.env.API_KEY\n  || "█";',
      'os.getenv("API_KEY", default="█")',
      'const apiKey =\r\n  "█";',
      'var apiKey string = "█"',
      'api_key: Optional[str] = Field("█")',
      'const API_KEY: &\'static str = "█";',
      '- name: DB_PASSWORD\n  value: █\n',
      '{\n  "name": "API_TOKEN",\n  "value": "█"\n}',
      '{ "name": "API_TOKEN", "value": "█" }',
      'variable "db_password" {\n  default = "█"\n}',
      'password: >-\n  █\n',
      'ENV API_KEY █',
      '#define API_KEY "█"',
      'API_KEY ?= █',
      'client.setApiKey("█")',
      'mysql --password █ shop',
      'requirepass █',
      'curl -u admin:█ https://example.com',
      "CREATE USER a WITH PASSWORD '█';",
      String.raw`"{\"apiKey\":\"█\"}"`,
      '<string name="api_key">█</string>',
      'token: "${TOKEN:-█}"',
      'password: ${DB:█}',
    ];
    for (const frame of frames) assert.equal(await t.inText(frame.replace('█', random(24, frame))), frame);
  });

  it('keeps a value masked after its name has changed', async () => {
    const t = await open();
    await t.inText('const password = "Xk9mP2qL7vB4", secret = "Summer2024!";');
    assert.equal(await t.inText('login("Xk9mP2qL7vB4", "Summer2024!")'), 'login("█", "█")');
  });

  it('masks a private key line by line, however it is quoted', async () => {
    const t = await open();
    const joined = PRIVATE_KEY.split('\n')
      .map((line) => `"${line}\\n"`)
      .join(' +\n');
    for (const text of [
      PRIVATE_KEY,
      PRIVATE_KEY.replaceAll('\n', '\r\n  '),
      JSON.stringify(PRIVATE_KEY),
      joined,
    ])
      assert.equal(
        await t.inText(text),
        KEY_LINES.reduce((rest, line) => rest.replace(line, '█'), text),
      );
  });

  it('leaves code about secrets, references, hashes and samples alone', async () => {
    const text = `const apiKey = process.env.OPENAI_API_KEY; token = await getOAuth2Token(user); password=password
      "password": "Contraseña", token: 'heading_open', secret: "\${DB_SECRET_2024_V123}", cacheKey: 'user-profile-v2'
      "integrity": "sha512-${random(86, 'u')}==", commit = "${hex.slice(0, 40)}", publicKey: "${random(44, 'v')}"
      tokenUrl: "https://example.com/oauth2/v4/token", https://user:pass@example.com, max_tokens=100000
      exports.Aes256CbcHmac256EncryptionKey = Aes256CbcHmac256EncryptionKey; ["token","writeUInt16BE"]
      password = b64decode(raw1, 2); password: form.password1, password = args[0]; password: "new_password1"
      find(token, "${hex.slice(0, 24)}"); { token: next, id: "${hex.slice(0, 32)}" }
      const HEAD = '-----BEGIN PRIVATE KEY-----'; const body = wrapAtSixtyFourColumns(encoded); '-----END PRIVATE KEY-----'`;
    assert.equal(await (await open()).inText(text), text);
  });
});

describe('secrets known by their value', () => {
  useVariables({
    SHOP_API_KEY: 'plum-tree-eight',
    SHOP_AUTH: 'true',
    SHOP_AUTHOR: 'Ada Example',
    SHOP_TOKEN_URL: 'https://example.com/t',
  });

  it("masks the environment's credentials in any spelling, and no other variable", async () => {
    const t = await open();
    const base64 = Buffer.from('plum-tree-eight').toString('base64');
    assert.equal(await t.inText(`plum-tree-eight ${base64}`), '█ █');
    const others = 'auth: true, Ada Example, https://example.com/t';
    assert.equal(await t.inOutput(others), others);
  });

  it('masks the values of secret files, ignored or not, as people save them', async () => {
    const t = await open({
      '.gitignore': '.env\nsecrets/\nlocal/\n',
      '.env': Buffer.from(
        '\ufeffexport DB_PASSWORD="p@ss w/1" # ours\r\nPORT=3000\r\nNODE_ENV=production\r\n',
        'utf16le',
      ),
      'api/.env.local': `BUCKET=${random(20, 'w')}\nURL=mysql://root:gr33n-door@db/shop\n`,
      'secrets/db_password.txt': 'tall-oak-river\n',
      '.docker/config.json': JSON.stringify({ auths: { host: { auth: random(28, 'x') } } }),
      '.netrc': 'machine host login me password blue-fox-9\n',
      'local/.env': 'TOKEN=in-an-ignored-folder',
    });
    const values = [
      'p@ss w/1',
      'p%40ss%20w%2F1',
      random(20, 'w'),
      'gr33n-door',
      'tall-oak-river',
      random(28, 'x'),
      'blue-fox-9',
    ];
    assert.equal(await t.inText(values.join(' ')), values.map(() => '█').join(' '));
    assert.equal(await t.inOutput('in-an-ignored-folder on 3000 in production'), '█ on 3000 in production');
  });

  it('masks an ordinary word only where it is the secret', async () => {
    const t = await open({ '.env': 'DB_PASSWORD=postgres\nOFFICE=north-wing-archive\n' });
    assert.equal(
      await t.inText('import postgres from "postgres"; // north-wing-archive\nPOSTGRES_PASSWORD: "postgres"'),
      'import postgres from "postgres"; // north-wing-archive\nPOSTGRES_PASSWORD: "█"',
    );
    assert.equal(await t.inOutput('postgres, postgresql, north-wing-archive'), '█, postgresql, █');
  });

  it("leaves alone the identifiers and words that the workspace's own files hold", async () => {
    const code = 'import "my_app/db"; sort(row.created_at, row.user_id, password); open("index.html")';
    const t = await open({
      '.env':
        'SORT_KEY=created_at\nS3_KEY=index.html\nPARTITION_KEY=user_id\nDB_PASSWORD=my_app\nPG_PASSWORD=password\nAPP_NAME=invoice-service\nSMTP_PASS=hunter',
      'invoice-service/login.js': code,
      'compose.yml': 'SMTP_PASS: hunter',
    });
    assert.equal(await t.inText(code), code);
    t.write('test.log', 'hunter');
    const error = 'password is not defined at invoice-service/login.js';
    assert.equal(await t.inOutput(`${error}: hunter`), `${error}: █`);
  });

  it('masks the values of secret files of any format, under any name', async () => {
    const t = await open({
      '.env': 'DB_PW=Horse!42x\nMYSQL=Red#Hen55',
      'secrets.json': '{"mysql":"Green!Cow77","others":["swordfish"]}',
      'secrets.yaml': 'smtp_password: correct horse battery\n',
    });
    assert.equal(
      await t.inOutput('Horse!42x Red#Hen55 Green!Cow77 swordfish correct horse battery is not correct'),
      '█ █ █ █ █ is not correct',
    );
  });

  it('masks a value within a longer text in base64', async () => {
    const value = random(24, 'encoded');
    const t = await open({ '.env': `DB_PASSWORD=${value}` });
    for (const user of ['me:', 'you:', 'user:'])
      assert.match(await t.inOutput(btoa(`${user}${value}!`)), /^\w{4,7}█[\w=]{1,5}$/);
  });

  it('knows the values above the workspace in its repository, and those behind a link', async () => {
    const t = await open({
      '.env': 'TOKEN=one-folder-above',
      vars: 'TOKEN=behind-the-link',
      'api/web/a.js': '',
    });
    mkdirSync(join(t.host.root, '.git'));
    symlinkSync('../../vars', join(t.host.root, 'api/web/.env'));
    const masker = new Masker({ ...t.host, root: join(t.host.root, 'api') }, t.stateDir);
    masker.secretFiles = DEFAULT_SECRETS;
    assert.doesNotMatch(await masker.output('one-folder-above behind-the-link'), /above|link/);
  });

  it('masks the ends of a long value that a test runner has shortened', async () => {
    const value = random(60, 'y');
    const t = await open({ '.env': `TOKEN=${value}` });
    assert.equal(
      await t.inOutput(`assert '${value.slice(0, 13)}...${value.slice(-13)}' == ''`),
      "assert '█...█' == ''",
    );
  });

  it('learns a value that a program has just written, and keeps one that is gone', async () => {
    const t = await open({ '.env': 'TOKEN=first-value-1' });
    await t.inText('');
    t.write('.env', 'TOKEN=second-value-2');
    assert.equal(await t.inOutput('first-value-1 second-value-2'), '█ █');
  });
});

describe('masks', () => {
  it('are the same in the next process, and differ from user to user', async () => {
    const [t, other] = [await open(), await open()];
    const { text } = await t.masker.text(GITHUB_TOKEN);
    assert.equal((await t.another().text(GITHUB_TOKEN)).text, text);
    const both = `${GITHUB_TOKEN} ${OPENAI_KEY}`;
    assert.notEqual((await other.masker.text(both)).text, (await t.masker.text(both)).text);
  });

  it('keep every line, hide every secret, and give the text back exactly', async () => {
    const { masker } = await open();
    const many = Array.from({ length: 600 }, (_, seed) => `ghp_${random(36, String(seed))}`).join('\n');
    const piece = fc.oneof(
      fc.string(),
      fc.constantFrom('\r\n', '$&', '[masked:0000]', 'token = ', PRIVATE_KEY, OPENAI_KEY, many),
    );
    await fc.assert(
      fc.asyncProperty(fc.array(piece, { maxLength: 6 }), async (pieces) => {
        const whole = pieces.join(' ');
        const { text, masks } = await masker.text(whole);
        assert.equal(text.split('\n').length, whole.split('\n').length);
        for (const secret of [OPENAI_KEY, ...KEY_LINES, 'ghp_']) assert.ok(!text.includes(secret));
        assert.equal(unmasked('a.txt', text, text, masks), whole);
      }),
      { seed: 1, numRuns: 40 },
    );
  });

  it('are not taken for code that indexes by a variable called masked', async () => {
    const code = 'logits[masked_idx] + x[masked] + y[masked:2]; log("[masked]")';
    assert.equal(unmasked('a.py', code, '', new Map()), code);
    const { text, masks } = await (await open()).masker.text(OPENAI_KEY);
    assert.equal(unmasked('a.py', text + code, text, masks), OPENAI_KEY + code);
  });

  it('earn a caution when a change leaves their value nowhere', async () => {
    const { masker } = await open();
    const before = contentOf(Buffer.from(`key = "${OPENAI_KEY}"`));
    const edited = { path: 'a.js', before, after: contentOf(Buffer.from('key = "YOUR_API_KEY"')) };
    assert.match((await removedSecrets([edited], masker)).join(), /removes a secret from a\.js/);
    assert.deepEqual(await removedSecrets([{ ...edited, after: null }], masker), []);
    assert.deepEqual(
      await removedSecrets([edited, { path: 'b.js', before: null, after: before }], masker),
      [],
    );
  });

  it('are refused when cut, changed or from another file', async () => {
    const { masker } = await open();
    const { text, masks } = await masker.text(`key = "${OPENAI_KEY}"`);
    const foreign = (await masker.text(GITHUB_TOKEN)).text;
    const edits = [
      text.replace('masked', 'x'),
      text.replace(']', ''),
      text.replace(MASK, '[MASKED]'),
      text + foreign,
    ];
    for (const edited of edits)
      assert.throws(() => unmasked('a.js', edited, text, masks), /a mask is never written/);
    assert.equal(unmasked('a.js', 'key = env.KEY', text, masks), 'key = env.KEY');
    assert.equal(withMasks(`key = "${OPENAI_KEY}"`, masks), text);
  });
});

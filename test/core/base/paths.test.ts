import assert from 'node:assert/strict';
import { DEFAULT_SECRETS, globTest, isGitPath, secretTest } from '../../../core/base/paths';

describe('secret paths', () => {
  const isSecret = secretTest(DEFAULT_SECRETS);

  it('covers environment files, keys and credentials at any depth and in any case', () => {
    const secrets = [
      '.env',
      'api/.ENV.local',
      'prod.env',
      '.envrc',
      'a/b/Server.PEM',
      'tls.key',
      'id_rsa',
      '.npmrc',
      '.ssh/config',
      'x/.aws/sso/token',
      'config/secrets.yml',
      ...[
        '.env~',
        '#.env#',
        '..env.swp',
        'tls.key.bak',
        '.npmrc.old',
        '.flaskenv',
        '.docker/config.json',
        '.yarnrc.yml',
      ],
      ...[
        'api/local.settings.json',
        'terraform.tfvars.json',
        '.vault-token',
        'kubeconfig',
        'a.tfstate.backup',
      ],
      ...['secrets/db_password.txt', 'deploy/secrets/prod/stripe', 'secrets/.env.js'],
    ];
    assert.deepEqual(
      secrets.filter((path) => !isSecret(path)),
      [],
    );
  });

  it('leaves examples, public keys and code about secrets alone', () => {
    const plain = [
      '.env.example',
      'a/.env.local.sample',
      'example.env',
      'id_rsa.pub',
      'src/env.ts',
      'src/keys.ts',
      'secrets.ts',
      'environment/a.js',
      ...['pkg/secrets/vault/client.go', 'secrets/README.md', 'config.json', 'a.js.bak'],
    ];
    assert.deepEqual(plain.filter(isSecret), []);
  });

  it("takes the user's patterns: names, folders, anchored paths, classes and exceptions", () => {
    const own = secretTest([
      'private/',
      '/top.txt',
      '**/conf/*.ini',
      '[ab]',
      '*.@(gpg|asc)',
      '!public.asc',
      'clé',
    ]);
    const hidden = ['x/private/a/b.txt', 'top.txt', 'conf/db.ini', 'q/a', 'k.gpg', 'clé'.normalize('NFD')];
    assert.deepEqual(
      hidden.filter((path) => !own(path)),
      [],
    );
    assert.deepEqual(['x/top.txt', 'db.ini', 'public.asc', '.env'].filter(own), []);
    assert.equal(secretTest([])('.env'), false);
  });
});

describe('the git folder', () => {
  it('is known in every spelling, and is not confused with its neighbours', () => {
    assert.ok(['.git', 'a/.GIT/config', '.git./hooks', 'GIT~1/config'].every(isGitPath));
    assert.ok(!['.gitignore', '.github/ci.yml', 'a.git/b'].some(isGitPath));
  });
});

describe('globs', () => {
  const paths = [
    'a.ts',
    'src/a.ts',
    'src/deep/b.tsx',
    'app/[id]/page.tsx',
    'app/(shop)/x.js',
    '.github/ci.yml',
  ];
  const cases = {
    '*.ts': ['a.ts', 'src/a.ts'],
    './*.ts': ['a.ts'],
    'A.TS': ['a.ts', 'src/a.ts'],
    src: ['src/a.ts', 'src/deep/b.tsx'],
    'src/*': ['src/a.ts'],
    'src\\**\\*.{ts,tsx}': ['src/a.ts', 'src/deep/b.tsx'],
    'app/[id]/*.tsx': ['app/[id]/page.tsx'],
    'app/(shop)/': ['app/(shop)/x.js'],
    '!*.{ts,tsx,js}': ['.github/ci.yml'],
    '../*': [],
  };
  for (const [glob, expected] of Object.entries(cases)) {
    it(`reads ${glob} as it was meant`, () => assert.deepEqual(paths.filter(globTest(glob)), expected));
  }

  it('survives globs built to explode', () => {
    assert.equal(globTest(`${'*a'.repeat(100)}b`)('a'.repeat(250)), false);
    assert.equal(globTest('{a,b}'.repeat(90))('c'), false);
    assert.equal(globTest('{1..999999999}')('x'), false);
    assert.throws(() => globTest('a'.repeat(501)), /longer than 500/);
  });
});

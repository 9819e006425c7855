import { Minimatch } from 'minimatch';
import { ReinsError } from '../errors';

/** Read like a `.gitignore`: a name matches at any depth, `!` makes an exception, and the last match wins. */
export const DEFAULT_SECRETS: readonly string[] = [
  '.env',
  '.env[._-]*',
  '*.env',
  '!*.{example,sample,template,dist}',
  '!{example,sample,template}.env',
  '.envrc',
  '.dev.vars',
  '*.{pem,key,p8,p12,pfx,jks,keystore,ppk,kdbx}',
  'id_{rsa,dsa,ecdsa,ed25519}*',
  '!id_*.pub',
  '.{ssh,aws,gnupg,kube}',
  '.{npmrc,pypirc,netrc,pgpass,htpasswd,git-credentials}',
  '_netrc',
  '{,.}{secrets,credentials}.{json,yaml,yml,toml}',
  '{service-account,service_account,serviceAccount,client_secret}*.json',
  '*.{tfvars,tfstate,tfstate.backup}',
];

const MAX_GLOB_LENGTH = 500;
const OPTIONS = {
  dot: true,
  nocase: true,
  nocomment: true,
  nonegate: true,
  noext: true,
  braceExpandMax: 256,
};

export type PathTest = (path: string) => boolean;

/** Whether a path lies in git's own folder, in any spelling that a file system may take for it. */
export function isGitPath(path: string): boolean {
  return /(?:^|\/)(?:\.git[. ]*|git~1)(?:\/|$)/i.test(path);
}

/** A secret folder makes a secret of everything in it. */
export function secretTest(patterns: readonly string[]): PathTest {
  const rules = patterns.map((pattern) => {
    const glob = pattern.replace(/^!/, '').replaceAll('\\', '/').replace(/\/$/, '').normalize();
    return {
      secret: !pattern.startsWith('!'),
      anchored: glob.includes('/'),
      matcher: new Minimatch(glob.replace(/^\.?\//, ''), OPTIONS),
    };
  });
  const folders = new Map<string, boolean>();
  const inSecretFolder = (folder: string): boolean => {
    const verdict = folders.get(folder) ?? isSecret(folder);
    folders.set(folder, verdict);
    return verdict;
  };
  const isSecret = (path: string): boolean => {
    const cut = path.lastIndexOf('/');
    if (cut > 0 && inSecretFolder(path.slice(0, cut))) return true;
    const name = path.slice(cut + 1);
    return rules.findLast(({ anchored, matcher }) => matcher.match(anchored ? path : name))?.secret ?? false;
  };
  return (path) => isSecret(path.normalize());
}

/**
 * A glob as people and models write it: a name matches at any depth, a folder matches what is in it,
 * `!` leaves out, and brackets also stand for themselves, as in `app/[id]/*.tsx`.
 */
export function globTest(written: string): PathTest {
  if (written.length > MAX_GLOB_LENGTH) {
    throw new ReinsError(
      'bad_glob',
      `The glob is longer than ${MAX_GLOB_LENGTH} characters.`,
      'Use a short one, such as src/**/*.ts.',
    );
  }
  if (written.startsWith('!')) {
    const unwanted = globTest(written.replace(/^!+/, ''));
    return (path) => !unwanted(path);
  }
  const slashed = written.trim().replaceAll('\\', '/').normalize();
  const glob = slashed.replace(/^(?:\.?\/)+/, '').replace(/\/$/, '');
  if (glob === '' || glob === '.') return () => true;
  const placed = glob.includes('/') || /^\.?\//.test(slashed) ? glob : `**/${glob}`;
  const forms = glob.endsWith('*') && !slashed.endsWith('/') ? [placed] : [placed, `${placed}/**`];
  const matchers = [...new Set(forms.flatMap((form) => [form, form.replace(/[[\]]/g, '\\$&')]))].map(
    (form) => new Minimatch(form, OPTIONS),
  );
  return (path) => matchers.some((matcher) => matcher.match(path.normalize()));
}

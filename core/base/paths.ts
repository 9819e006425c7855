import { posix } from 'node:path';
import { braceExpand, Minimatch } from 'minimatch';
import { ReinsError } from './errors';
import { looksAlike } from './look-alikes';

/** Read like a `.gitignore`: a name matches at any depth, `!` makes an exception, and the last match wins. */
export const DEFAULT_SECRETS: readonly string[] = [
  '**/{,.}secrets/**',
  '!**/{,.}secrets/**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts,py,pyi,go,rs,java,kt,scala,cs,rb,php,c,h,cc,cpp,hpp,swift,ex,vue,sh,tf,md,rst,mdx}',
  '.env',
  '.env[._-]*',
  '*.env',
  '.{envrc,flaskenv,dev.vars}',
  '!*.{example,sample,template,dist}',
  '!{example,sample,template}.env',
  '*.{pem,key,p8,p12,pfx,jks,keystore,ppk,kdbx}',
  'id_{rsa,dsa,ecdsa,ed25519}*',
  '!id_*.pub',
  '.{ssh,aws,azure,gnupg,kube}',
  '{kubeconfig,kubeconfig.yaml,kubeconfig.yml,*.kubeconfig}',
  '.{npmrc,yarnrc,yarnrc.yml,pypirc,netrc,pgpass,my.cnf,htpasswd,git-credentials,dockercfg,s3cfg,boto,terraformrc}',
  '_netrc',
  '.vault{-token,_pass,-password,_password}{,.txt}',
  '**/.docker/config.json',
  '**/.config/{gcloud/**,gh/hosts.yml}',
  '{,.}{secrets,credentials}.{json,yaml,yml,toml,tfrc.json}',
  '{service-account,service_account,serviceAccount,client_secret}*.json',
  '{local.settings,mcp,.mcp}.json',
  '*.{tfvars,tfvars.json,tfstate}',
];

/** What editors and people put around the name of a file's copy: `.env~`, `#.env#`, `.id.key.swp`, `a.pem.bak`. */
const COPY = /^#(.+)#$|^\.(.+)\.sw[a-p]$|^(.+?)(?:~\d*|\.(?:bak|backup|old|orig|save|copy)| copy(?: \d+)?)$/i;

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

/** A secret folder makes a secret of everything in it, and a secret file of its copies. */
export function secretTest(patterns: readonly string[]): PathTest {
  const rules = patterns.map(ruleFor);
  const suspect = new RegExp(cluesOf(patterns).join('|').replaceAll('.', '\\.'), 'i');
  const isSecret = (path: string, isFolder: boolean): boolean => {
    if (!suspect.test(path)) return false;
    const cut = path.lastIndexOf('/');
    if (cut > 0 && isSecret(path.slice(0, cut), true)) return true;
    const rule = rules.findLast((each) => !(isFolder && each.isOfFiles) && each.matches(path));
    if (rule) return rule.secret;
    const original = COPY.exec(path.slice(cut + 1))
      ?.slice(1)
      .find(Boolean);
    return original !== undefined && isSecret(path.slice(0, cut + 1) + original, isFolder);
  };
  return (path) => isSecret(path.normalize(), false);
}

/** Pieces of names, one of which every secret path holds. */
export function cluesOf(patterns: readonly string[]): string[] {
  return [...new Set(patterns.flatMap((pattern) => ruleFor(pattern).clues))];
}

/** The pattern for a folder of the workspace, whatever characters its path holds. */
export function folderPattern(path: string): string {
  return `/${path.replace(/[*?[\]{}()!+@]/g, '?')}`;
}

interface SecretRule {
  readonly secret: boolean;
  /** It ends in `/**`, so it matches each file by itself, and an exception can spare one at any depth. */
  readonly isOfFiles: boolean;
  /** A path can only match if it holds one of these. That clears most paths far faster than matching. */
  readonly clues: readonly string[];
  readonly matches: PathTest;
}

/** A workspace is opened several times a turn, each time with the same patterns. */
const knownRules = new Map<string, SecretRule>();

function ruleFor(pattern: string): SecretRule {
  const rule = knownRules.get(pattern) ?? secretRule(pattern);
  knownRules.set(pattern, rule);
  return rule;
}

function secretRule(pattern: string): SecretRule {
  const written = pattern.replace(/^!/, '').replaceAll('\\', '/').replace(/\/$/, '').normalize();
  const glob = written.replace(/^\.?\//, '');
  const options = { ...OPTIONS, noext: false, matchBase: !written.includes('/') };
  let matcher: Minimatch | undefined;
  return {
    secret: !pattern.startsWith('!'),
    isOfFiles: glob.endsWith('/**'),
    clues: pattern.startsWith('!') ? [] : braceExpand(glob, OPTIONS).map(longestLiteral),
    matches: (path) => (matcher ??= new Minimatch(glob, options)).match(path),
  };
}

function longestLiteral(glob: string): string {
  const runs = glob.replace(/[[(].*/, '').split(/[^\w.-]/);
  return runs.reduce((longest, run) => (run.length > longest.length ? run : longest));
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

/** The path from the root that a call names, as far as that can be told without the disk. */
export function namedPath(written: string, root: string, known: readonly string[]): string {
  if (written === '') return '';
  const [whole, prefix] = [posix.normalize(written.replaceAll('\\', '/')), `${root.replaceAll('\\', '/')}/`];
  const path = whole.startsWith(prefix) ? whole.slice(prefix.length) : whole;
  return known.includes(path) ? path : (known.find((other) => looksAlike(other, path)) ?? path);
}

/**
 * Masks every text file of real packages, and lists what was masked. A published package should hold no secret,
 * so each line listed is a false masking, or a sample made to look like one. `--held-out` takes packages that
 * the rules were not tuned on.
 */
import { readdirSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { findSecrets } from '../core/workspace/secrets/content';
import { decodeText } from '../core/workspace/text';
import { packageFolder } from './questions/questions';

const TUNED_ON = `axios@1.7.7 dotenv@16.4.5 fastify@4.28.1 jsonwebtoken@9.0.2 mysql@2.18.1 nodemailer@6.9.15
  pino@9.4.0 django==5.1.1 sqlalchemy==2.0.35 paramiko==3.5.0 oauthlib==3.2.2 pygments==2.18.0 werkzeug==3.0.4
  fastapi==0.115.0 knex@3.1.0 jose@5.9.3 stripe@17.1.0 eslint@9.11.1 vue@3.5.10 next-auth@4.24.8 pyjwt==2.9.0
  djangorestframework==3.15.2 mongodb@6.9.0 openid-client@5.7.0 tornado==6.4.1 authlib==1.3.2 wagtail==6.2.2
  kombu==5.4.2 typeorm@0.3.20 tedious@18.6.1`;
const HELD_OUT = `aiohttp==3.10.9 pymongo==4.10.1 ldap3==2.9.1 keyring==25.4.1 hvac==2.3.0 django-allauth==65.13.0
  flask-security==5.5.2 mkdocs==1.6.1 pika==1.3.2 tweepy==4.14.0 mysql2@3.11.3 mqtt@5.10.1 ldapjs@3.0.7 kafkajs@2.2.4
  oidc-provider@8.5.1 validator@13.12.0 marked@14.1.2 node-forge@1.3.1 nock@13.5.5 parse-server@7.3.0`;

async function main(): Promise<void> {
  const specs = (process.argv.includes('--held-out') ? HELD_OUT : TUNED_ON).split(/\s+/);
  const total = { files: 0, megabytes: 0, masks: 0, ms: 0 };
  for (const spec of specs) {
    const root = packageFolder(spec);
    for (const name of readdirSync(root, { recursive: true, encoding: 'utf8' }).sort()) {
      const file = path.join(root, name);
      const text = statSync(file).isFile() ? (await decodeText(readFileSync(file)))?.text : undefined;
      if (text === undefined) continue;
      const began = performance.now();
      const found = new Map((await findSecrets(text, () => false)).map((span) => [span.start, span.value]));
      total.ms += performance.now() - began;
      total.files += 1;
      total.megabytes += text.length / 1e6;
      total.masks += found.size;
      for (const [start, value] of found) {
        const before = text.slice(0, start).split('\n');
        console.log(
          `${spec} ${name}:${before.length} ${before.at(-1)?.slice(-50).trim()}«${value.slice(0, 50)}»`,
        );
      }
    }
  }
  const { files, megabytes, masks, ms } = total;
  console.log(
    `${masks} masks in ${specs.length} packages: ${files} files, ${megabytes.toFixed(0)} MB, ${(ms / megabytes).toFixed(0)} ms a MB`,
  );
}

void main();

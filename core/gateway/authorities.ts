import { readdir, readFile, stat } from 'node:fs/promises';
import path from 'node:path';
import tls from 'node:tls';
import type { Variables } from './network';

/** `ca` is there beside the context made from it because an editor replaces the trust of a request that lacks one. */
export type Trust = Pick<tls.ConnectionOptions, 'ca' | 'secureContext'>;

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

let known: { readonly key: string; readonly trust: Promise<Trust> } | undefined;

/**
 * The usual authorities, and those that the variables name. Node reads only NODE_EXTRA_CA_CERTS, only as it
 * starts, and Electron may not even do that. As in Node and OpenSSL, a file that cannot be read is passed over.
 */
export function trustOf(variables: Variables = process.env): Promise<Trust> {
  const files = [variables.NODE_EXTRA_CA_CERTS, variables.SSL_CERT_FILE].flatMap((file) => file || []);
  const folders = variables.SSL_CERT_DIR?.split(path.delimiter).filter(Boolean) ?? [];
  const key = JSON.stringify([files, folders]);
  if (known?.key !== key) known = { key, trust: load(files, folders) };
  return known.trust;
}

async function load(files: readonly string[], folders: readonly string[]): Promise<Trust> {
  const listed = await Promise.all(folders.map(filesIn));
  const named: string[] = [];
  for (const file of [...files, ...listed.flat()]) named.push(...(await certificatesIn(file)));
  if (named.length === 0) return {};
  const ca = [...new Set([...usualAuthorities(), ...named].map((pem) => pem.trim()))];
  return { ca, secureContext: tls.createSecureContext({ ca }) };
}

/** From version 22.15 on, Node can also list those of the operating system. */
function usualAuthorities(): readonly string[] {
  const { getCACertificates } = tls as { getCACertificates?: (store: string) => string[] };
  return [...tls.rootCertificates, ...(getCACertificates?.('system') ?? [])];
}

async function filesIn(folder: string): Promise<string[]> {
  return (await readdir(folder).catch(() => [])).map((name) => path.join(folder, name));
}

async function certificatesIn(file: string): Promise<string[]> {
  const isFile = (await stat(file).catch(() => undefined))?.isFile();
  const text = isFile ? await readFile(file, 'latin1').catch(() => '') : '';
  return text.match(CERTIFICATE) ?? [];
}

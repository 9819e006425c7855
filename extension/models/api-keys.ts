import type * as vscode from 'vscode';
import { apiRoot, type Endpoint } from '../../core/internal';

function nameOf(url: string): string {
  return `apiKey ${new URL(apiRoot(url)).origin}`;
}

/** Keys are kept by server, so that one is never sent to another after a change of address. */
export class ApiKeys {
  constructor(private readonly secrets: vscode.SecretStorage) {}

  async endpoint(url: string): Promise<Endpoint> {
    const apiKey = (await this.secrets.get(nameOf(url))) ?? process.env.REINS_API_KEY;
    return { baseUrl: apiRoot(url), ...(apiKey && { apiKey }) };
  }

  /** An empty key removes the one stored. */
  async set(url: string, key: string): Promise<void> {
    await (key ? this.secrets.store(nameOf(url), key) : this.secrets.delete(nameOf(url)));
  }
}

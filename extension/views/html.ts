import { randomBytes } from 'node:crypto';
import * as vscode from 'vscode';
import type { Surface } from '../../webview/messages';

/** Loads the page. It may run our one script and fetch our style and font, and nothing else. */
export function loadPage(webview: vscode.Webview, extension: vscode.Uri, surface: Surface): void {
  const dist = vscode.Uri.joinPath(extension, 'dist');
  const asset = (name: string): string => webview.asWebviewUri(vscode.Uri.joinPath(dist, name)).toString();
  const nonce = randomBytes(16).toString('base64');
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${webview.cspSource}`,
    `font-src ${webview.cspSource}`,
    "base-uri 'none'",
    "form-action 'none'",
  ];
  webview.options = { enableScripts: true, localResourceRoots: [dist] };
  webview.html = `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Reins</title>
    <link rel="stylesheet" href="${asset('webview.css')}">
    <script defer nonce="${nonce}" src="${asset('webview.js')}"></script>
  </head>
  <body data-surface="${surface}"></body>
</html>`;
}

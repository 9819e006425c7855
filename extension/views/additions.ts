import * as vscode from 'vscode';
import { listSkills, type McpServers } from '../../core/internal';
import type { Additions } from '../../webview/messages';
import { explain } from '../log';
import { watchPlace } from '../place';
import type { Sessions } from '../sessions/current';

const NONE: Additions = { servers: [], skills: [], problems: { skills: [], servers: [] } };
const SOURCES = '**/{mcp.json,.mcp.json,SKILL.md,skill.md}';

/** The skills and MCP servers of the working folder. They are read when they may have changed, not for each drawing. */
export class AdditionsWatch {
  current = NONE;
  private readings = 0;
  private followed?: McpServers;
  private unsubscribe?: () => void;
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly sessions: Sessions,
    private readonly onChange: () => void,
  ) {
    const files = vscode.workspace.createFileSystemWatcher(SOURCES);
    this.subscriptions = vscode.Disposable.from(
      files,
      files.onDidCreate(this.reread),
      files.onDidChange(this.reread),
      files.onDidDelete(this.reread),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration('reins.mcp')) this.reread();
      }),
      sessions.onDidMove(this.reread),
      watchPlace(this.reread),
    );
  }

  readonly reread = (): void => void this.read(++this.readings).catch(explain);

  dispose(): void {
    this.readings += 1;
    this.unsubscribe?.();
    this.subscriptions.dispose();
  }

  private async read(reading: number): Promise<void> {
    const environment = await this.sessions.environment();
    if (reading !== this.readings) return;
    if (this.followed !== environment.mcp) {
      this.unsubscribe?.();
      this.followed = environment.mcp;
      this.unsubscribe = environment.mcp.subscribe(this.reread);
    }
    const [mcp, found] = await Promise.all([environment.mcp.list(), listSkills(environment)]);
    if (reading !== this.readings) return;
    this.current = {
      servers: mcp.servers,
      skills: found.skills,
      problems: { skills: found.problems, servers: mcp.problems },
    };
    this.onChange();
  }
}

import * as vscode from 'vscode';
import * as z from 'zod';
import { messageOf, modelPreferencesSchema, ReinsError, settingsSchema } from '../core/internal';

/** The settings that become a session's own, under the same names. */
export const SESSION_SETTINGS = ['turnBudget', 'introspect', 'shell', 'repairRounds', 'onFailure'] as const;

const languageServerSchema = z.strictObject({
  command: z.array(z.string().min(1)).min(1),
  // `go` and `*.go` mean `.go`.
  extensions: z.array(z.string().transform((extension) => extension.toLowerCase().replace(/^\*?\.?/, '.'))),
  initializationOptions: z.unknown().optional(),
  settings: z.record(z.string(), z.unknown()).optional(),
});

/** Defaults, scopes and descriptions are in package.json. */
const SETTINGS = {
  'server.url': z.string().trim(),
  'server.discover': z.array(z.string()),
  model: z.string().trim(),
  modelFile: z.string().trim(),
  modelPreferences: z.record(z.string(), modelPreferencesSchema.strict()),
  secrets: z.array(z.string().min(1)).nullable(),
  checks: z.record(z.string(), z.string().trim().min(1)),
  checkTimeoutSeconds: z.number().positive().max(86_400),
  languageServers: z.record(z.string(), z.union([z.literal(false), languageServerSchema])),
  retentionDays: z.number().int().nonnegative(),
  turnBudget: settingsSchema.shape.turnBudget,
  introspect: settingsSchema.shape.introspect,
  shell: settingsSchema.shape.shell.unwrap(),
  repairRounds: settingsSchema.shape.repairRounds,
  onFailure: settingsSchema.shape.onFailure.unwrap(),
};

type Name = keyof typeof SETTINGS;
type Values = { [N in Name]: z.infer<(typeof SETTINGS)[N]> };
const SCHEMAS: { [N in Name]: z.ZodType<Values[N]> } = SETTINGS;

/** A wrong value is an error, not a default: a mistyped list of secrets must not pass unseen. */
export function setting<N extends Name>(name: N, folder?: vscode.WorkspaceFolder): Values[N] {
  const parsed = SCHEMAS[name].safeParse(vscode.workspace.getConfiguration('reins', folder).get(name));
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map((issue) => [...issue.path, issue.message].join(': '));
  throw new ReinsError(
    'bad_setting',
    `The setting reins.${name} is not valid (${problems.join('; ')}).`,
    'Correct it with "Reins: Open Settings".',
  );
}

/** Writes a user setting; `undefined` puts back its default. */
export async function saveSetting<N extends Name>(name: N, value: Values[N] | undefined): Promise<void> {
  try {
    await vscode.workspace.getConfiguration('reins').update(name, value, vscode.ConfigurationTarget.Global);
  } catch (error) {
    // The editor refuses while settings.json has a syntax error or unsaved edits.
    const cause = `The setting reins.${name} cannot be saved. ${messageOf(error)}`;
    throw new ReinsError('bad_setting', cause, 'Correct and save your settings, then choose again.');
  }
}

/** Calls `listener` with those of `names` that have changed. */
export function watchSettings<N extends Name>(
  names: readonly N[],
  listener: (changed: N[]) => void,
): vscode.Disposable {
  return vscode.workspace.onDidChangeConfiguration((event) => {
    const changed = names.filter((name) => event.affectsConfiguration(`reins.${name}`));
    if (changed.length > 0) listener(changed);
  });
}

export function settingsNamed<N extends Name>(names: readonly N[]): Pick<Values, N> {
  return Object.fromEntries(names.map((name) => [name, setting(name)])) as Pick<Values, N>;
}

/** What our own hosts need beyond the public library. It may change in any release. */
export type { FileReview, Hunk } from './changes/change-set';
export { cautionsOf, discoverChecks } from './changes/checks';
export { describeProblem, type Fault } from './changes/diagnostics/problem';
export type { LanguageServer, LanguageServers, SourceText } from './changes/diagnostics/servers';
export { ConflictError, Ledger, type Recovery } from './changes/ledger';
export { type AmendOp, amendOpSchema } from './context/amend';
export { type Actor, type Arguments, argumentsSchema, type Item, type ItemKind } from './context/item';
export { History } from './durability/history';
export { defaultStateDir } from './durability/state-dir';
export { defaultModel, downloadedModels, modelsDirectory } from './engine/catalog';
export { downloadModel } from './engine/download';
export { Engines } from './engine/engines';
export { describeFailure, type Failure, failureOf, messageOf, ReinsError, systemCode } from './errors';
export { apiRoot } from './gateway/address';
export { describeDestination, type Destination, destinationOf } from './gateway/destination';
export { examineServer, findServers, type FoundServer, listModels } from './gateway/discovery';
export { remoteModel, resolveModel } from './gateway/resolve';
export {
  type Endpoint,
  helpSchema,
  type ModelPreferences,
  modelPreferencesSchema,
  type ModelSetup,
  type Server,
} from './gateway/setup';
export { setupWarnings } from './gateway/warnings';
export { harmless } from './harmless';
export {
  approveIfRoutine,
  chooseModel,
  type HeadlessEnvironment,
  headlessEnvironment,
  type ModelRequest,
} from './headless';
export { userHome } from './host/home';
export { createNodeHost } from './host/node-host';
export type { Host, Workspace } from './host/ports';
export { openWorkspace } from './host/workspace';
export { parseJson } from './json';
export { listSkills } from './machine/additions/sync';
export { type Attachment, type Command, type DiffScope, diffScopeSchema } from './machine/commands';
export type { Environment } from './machine/environment';
export type { LoggedEvent } from './machine/events';
export type { Session } from './machine/session';
export { DEFAULT_SETTINGS, type Settings, settingsSchema } from './machine/settings';
export { pruneSessions } from './machine/storage/retention';
export { SessionStore, workspaceOfSession } from './machine/store';
export { exportHtml, exportMarkdown, resultLines } from './machine/view/export';
export type * from './machine/views';
export type { Problem, Question } from './policy/approvals';
export { type Mode, modeSchema } from './policy/modes';
export type { McpInput } from './tools/mcp/server';
export { type McpOptions, McpServers, type McpServerView } from './tools/mcp/servers';
export { tasksIn } from './changes/checks/tasks';
export { counterparts, differences, splitLines, toLf } from './changes/lines';
export { nodeChecks, verdict } from './host/node-checks';
export { assertWritable, nodeFiles } from './host/node-files';
export { BoundedOutput, plainTextStream } from './host/output';
export type { Check, CheckPort, CheckRun, FilePort, FileWrite, RunOptions } from './host/ports';
export { killTree } from './host/process-tree';
export { decodeText, type TextFormat } from './host/text';
export { watchedEnvironment, watchTree } from './host/watchdog';
export { bytesOnceSaved } from './host/workspace';
export { secretsOf } from './machine/environment';
export { misused, type SlashCommand, type SlashHost, type SlashWord, type Voice } from './slash/command';
export { describeMcp, manageMcp } from './slash/mcp';
export { mentionsIn } from './slash/mentions';
export { Slash } from './slash/run';
export { describeSkills, MODE_PURPOSES } from './slash/table';

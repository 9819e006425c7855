export const HELP = `Reins: a coding agent for small local models.

Usage
  reins                             a conversation; /help lists its commands
  reins open [ID]                   the same, in the last session or in session ID
  reins run PROMPT                  one task; "-" reads the prompt from standard input
  reins resume ID [PROMPT]          go on from where session ID stopped
  reins context ID                  its items, with cost, state and reason
  reins request ID                  the exact body of its next request
  reins amend ID OP [ITEM] [TEXT]   elide, exclude, restore, pin, unpin, revise, note, undo, redo
  reins undo ID                     take back the changes of its last task; again, of the task before
  reins redo ID                     make again the changes that were last undone
  reins commit ID [MESSAGE]         commit the files of its last task, after approval
  reins known ID                    mark the failures from before its last change as known
  reins rules [revoke ID]           list or revoke this project's standing rules and known failures
  reins recover                     settle change sets that a crash interrupted
  reins doctor                      what was found: server, model, window, protocol, checks
  reins init                        draft project memory, as a change to review
  reins skills                      list the skills
  reins mcp                         list the MCP servers and their tools
  reins mcp allow|deny|restart SERVER
  reins mcp read-only|mutating SERVER TOOL
  reins sessions                    list the workspace's sessions
  reins rename ID TITLE | fork ID | delete ID | export ID [--html]

Every command
  --cwd DIR                         the workspace
  --state-dir DIR                   where sessions and the journal are kept
  --json                            machine-readable output
  --help, --version

The model
  --base-url URL, --model NAME      an OpenAI-compatible server
  --model-file FILE                 run a GGUF file on the embedded engine
  --download                        fetch the default model from Hugging Face, and run it on the embedded engine
  --context TOKENS                  the window; by default what the server reports
  --protocol auto|native|constrained|text
  --assist guided|standard|off      how much the runtime helps; by default from the model's size
  --temperature N, --max-output TOKENS, --think

The task
  --mode ask|plan|review|debug|build
  --yes                             approve the changes and declared checks that the mode allows
  --stop-at-ready                   stop with the model's calls decided and none run
  --turns N                         the turn budget (50)
  --attach FILE                     add a file to the context, even a secret one
  --skill NAME                      load a skill
  --secret PATTERN                  hide more files from the model
  --drop-tool NAME, --restore-tool NAME
  --introspect                      let the model amend its own context
  --shell                           offer the shell tool in BUILD even with nobody to ask; at a terminal it is on
  --allow PREFIX                    offer it, and run unasked this program with these first arguments
  --staged, --against BRANCH        what REVIEW looks at; by default the working tree
  --check NAME=COMMAND              a check of your own
  --check-timeout SECONDS
  --repair-rounds N                 repairs in a row that may make no progress (2)
  --on-failure roll_back|escalate   if new failures remain; by default a person at the terminal chooses,
                                    and otherwise the change is rolled back, unless it is only to tests

Recovery
  --keep SET, --restore SET         decide a change set that "reins recover" could not

Environment
  REINS_API_KEY                     the server's key
  REINS_DISCOVER                    addresses to look for a server at, with commas between
  REINS_STATE_DIR, REINS_MODELS_DIR where sessions and downloaded models are kept
  REINS_RETENTION_DAYS              delete sessions that are older
  NO_COLOR                          no colours

Exit status: 0 done, 1 failed, 2 wrong usage, 3 waits for a person.`;

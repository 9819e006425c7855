/** Puts the events of log format 1 into today's vocabulary. One upgrader serves one log, and sees its events in order. */
export function eventUpgrader(): (event: Record<string, unknown>) => Record<string, unknown> {
  return (event) => event;
}

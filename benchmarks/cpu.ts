/** The CPU time of this process so far, which other work on the machine hardly changes. */
export function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** Watches the event loop. The function that it gives ends the watch, with the longest block in CPU time. */
export function watchBlocks(): () => number {
  let [wall, cpu, longest] = [performance.now(), cpuMs(), 0];
  const tick = (): void => {
    const [wallNow, cpuNow] = [performance.now(), cpuMs()];
    // The clock also counts other programs, and the CPU time other threads.
    longest = Math.max(longest, Math.min(wallNow - wall, cpuNow - cpu));
    [wall, cpu] = [wallNow, cpuNow];
  };
  const timer = setInterval(tick, 1);
  return () => {
    clearInterval(timer);
    tick();
    return longest;
  };
}

/** Windows takes a name in any letter case. */
const KEY = /^REINS_API_KEY$/i;

/** This process's environment for a program that it starts, less the model server's key. `undefined` unsets. */
export function childEnvironment(changes: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !KEY.test(name));
  return { ...Object.fromEntries(inherited), ...changes };
}

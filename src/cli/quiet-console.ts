import { Console } from "node:console";

/** What an agent module logs during `work` goes to standard error, so that the command's own output can be parsed. */
export async function withConsoleOnStderr<T>(work: () => Promise<T>): Promise<T> {
  const own = globalThis.console;
  globalThis.console = new Console(process.stderr);
  try {
    return await work();
  } finally {
    globalThis.console = own;
  }
}

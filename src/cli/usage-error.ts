/** The command line is wrong. */
export class UsageError extends Error {
  override readonly name = "UsageError";
}

export function theOneAgent(positionals: readonly string[]): string {
  const [agent] = positionals;
  if (agent === undefined || positionals.length > 1) throw new UsageError("Name one agent: a file or a URL.");
  return agent;
}

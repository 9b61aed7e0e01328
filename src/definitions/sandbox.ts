export interface SandboxSettings {
  /** Where bubblewrap is looked for. */
  path: string;
  /** The gateway's own folders, which stay hidden even where they lie among the system's. */
  privateFolders: readonly string[];
  memoryMb: number;
  diskMb: number;
  processes: number;
  /** How many sandboxes one node runs at a time. */
  count: number;
}

/** For each tool type, the programs that it runs beyond bash and coreutils, with their Debian packages. */
export const SANDBOX_PROGRAMS: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  bash: {},
  text_editor: { find: "findutils" },
  computer: { Xvfb: "xvfb", xdotool: "xdotool", scrot: "scrot", xterm: "xterm" },
};

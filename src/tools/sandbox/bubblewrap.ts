import { type ChildProcess, spawn } from "node:child_process";
import { existsSync, lstatSync, readlinkSync, realpathSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Writable } from "node:stream";
import type { SandboxSettings } from "../../definitions/sandbox.ts";
import { systemCallFilter } from "./system-call-filter.ts";

/** Programs and their libraries. Not /usr/local or /usr/src, where operators put their own things. */
const SYSTEM_PATHS = [
  ...["bin", "sbin", "lib", "lib32", "lib64"].flatMap((name) => [`/${name}`, `/usr/${name}`]),
  ...["/usr/libexec", "/usr/include", "/usr/share", "/etc/alternatives", "/etc/fonts", "/etc/ld.so.cache"],
];
export const PROGRAM_FOLDERS = ["/usr/bin", "/bin", "/usr/sbin", "/sbin"];
export const WORKSPACE = "/workspace";

const ENVIRONMENT = { PATH: PROGRAM_FOLDERS.join(":"), HOME: WORKSPACE, LANG: "C.UTF-8", TERM: "dumb", DISPLAY: ":0" };
const NOBODY = 65_534;
const CPU_SECONDS = 300;
const OPEN_FILES = 256;
const SCRATCH_MB = 32;
/** For the supervisor, which must still be able to start a job when commands have used up theirs. */
const SPARE_PROCESSES = 8;

/**
 * Runs inside, as the parent of every job. A request is five fields, each ended by NUL. The reply is the job's output
 * on the descriptor named, then the mark and an exit status. Each job is a process group, which `stop` kills.
 */
const supervisor = ({ memoryMb, processes }: SandboxSettings): string => `
set -m
ulimit -c 0 -u ${processes + SPARE_PROCESSES} -n ${OPEN_FILES} -d ${memoryMb * 1024} -t ${CPU_SECONDS} || exit
echo 1000 > /proc/self/oom_score_adj
next() { IFS= read -r -d '' "$1"; }
while next verb && next mark && next fd && next script && next input; do
  if [ "$verb" = stop ]; then
    kill -KILL -- "-$job"; wait "$job"; printf '%s137\\n' "$mark" >&"$fd"
  else
    {
      printf %s "$input" | (ulimit -u ${processes}; exec bash -c "$script" >&"$fd" 2>&1 3>&-)
      printf '%s%03d\\n' "$mark" "$?" >&"$fd"
    } < /dev/null &
    job=$!
  fi
done 2> /dev/null`;

export function findProgram(name: string, folders: readonly string[]): string | undefined {
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

export function findBubblewrap({ path }: SandboxSettings): string | undefined {
  return findProgram("bwrap", path.split(delimiter).filter(Boolean));
}

function systemMounts({ privateFolders }: SandboxSettings): string[] {
  const paths = SYSTEM_PATHS.filter((path) => existsSync(path));
  const hidden = privateFolders
    .flatMap((folder) => (existsSync(folder) ? realpathSync(folder) : []))
    .filter((folder) => paths.some((path) => folder.startsWith(`${path}/`)))
    .filter((folder, at, all) => all.indexOf(folder) === at && !all.some((other) => folder.startsWith(`${other}/`)));
  return [
    ...paths.flatMap((path) =>
      lstatSync(path).isSymbolicLink() ? ["--symlink", readlinkSync(path), path] : ["--ro-bind", path, path],
    ),
    ...hidden.flatMap((folder) => ["--tmpfs", folder, "--remount-ro", folder]),
  ];
}

/** Descriptors 1 and 3 carry the jobs' output, and 4 the filter. */
export function launch(bubblewrap: string, settings: SandboxSettings): ChildProcess {
  const filter = systemCallFilter();
  const disk = (path: string, megabytes: number): string[] => ["--size", `${megabytes * 2 ** 20}`, "--tmpfs", path];
  const options = [
    // In a user namespace of its own, a command could mount a disk of any size.
    ...["--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL", "--seccomp", "4"],
    ...["--die-with-parent", "--new-session", "--hostname", "sandbox"],
    ...systemMounts(settings),
    ...["--proc", "/proc", "--dev", "/dev"],
    ...[...disk(WORKSPACE, settings.diskMb), ...disk("/tmp", SCRATCH_MB), ...disk("/dev/shm", SCRATCH_MB)],
    ...["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", WORKSPACE],
  ];
  // The kernel lets root exceed a limit on processes, even inside a namespace.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  const child = spawn(bubblewrap, [...options, "nice", "-n", "19", "bash", "-c", supervisor(settings)], {
    ...user,
    cwd: "/",
    // Given here and not by an option, since commands can read the environment of bubblewrap itself.
    env: ENVIRONMENT,
    stdio: ["pipe", "pipe", "pipe", "pipe", "pipe"],
  });
  (child.stdio[4] as Writable).end(filter);
  return child;
}

import { type ChildProcess, fork } from "node:child_process";
import { extname } from "node:path";
import { fileURLToPath } from "node:url";
import type { FromWorker, Job, ToWorker } from "./messages.ts";

interface Pending {
  onAudio: ((audio: Uint8Array) => void) | undefined;
  resolve(text: string): void;
  reject(error: unknown): void;
}

/** The worker died, or has more work than it can do in good time. */
export class WorkerUnavailable extends Error {}

const MAX_PENDING_JOBS = 256;
const EXTENSION = extname(import.meta.url);

/**
 * Runs jobs in a child process, started on demand. A thread would do for the event loop, but a crash in native code
 * would take every call with it. While idle, the child does not keep this process alive, and it ends when this one does.
 */
export class WorkerProcess {
  readonly #pending = new Map<number, Pending>();
  #child: ChildProcess | undefined;
  #lastId = 0;

  run(job: Job, signal?: AbortSignal, onAudio?: (audio: Uint8Array) => void): Promise<string> {
    const id = ++this.#lastId;
    const cancel = (): void => {
      this.#send({ id, cancel: true });
      this.#take(id)?.reject(signal?.reason);
    };
    return new Promise<string>((resolve, reject) => {
      signal?.throwIfAborted();
      if (this.#pending.size >= MAX_PENDING_JOBS) throw new WorkerUnavailable("it has too much work waiting");
      this.#child ??= this.#start();
      this.#child.channel?.ref();
      this.#pending.set(id, { onAudio, resolve, reject });
      signal?.addEventListener("abort", cancel);
      this.#send({ id, job });
    }).finally(() => signal?.removeEventListener("abort", cancel));
  }

  close(): void {
    this.#stop(this.#child, "it was closed");
  }

  #start(): ChildProcess {
    const child = fork(fileURLToPath(new URL(`./worker${EXTENSION}`, import.meta.url)), {
      execArgv: EXTENSION === ".ts" ? ["--import", import.meta.resolve("tsx")] : [],
      serialization: "advanced",
      stdio: ["ignore", "ignore", "inherit", "ipc"],
    });
    child.on("message", (message: FromWorker) => {
      if ("audio" in message) this.#pending.get(message.id)?.onAudio?.(message.audio);
      else if ("text" in message) this.#take(message.id)?.resolve(message.text);
      else this.#take(message.id)?.reject(new Error(message.error));
    });
    child.on("error", (error) => this.#stop(child, `its process failed (${error.message})`));
    child.on("disconnect", () => this.#stop(child, "its process ended"));
    child.unref();
    return child;
  }

  #send(message: ToWorker): void {
    this.#child?.send(message);
  }

  #take(id: number): Pending | undefined {
    const pending = this.#pending.get(id);
    this.#pending.delete(id);
    if (this.#pending.size === 0) this.#child?.channel?.unref();
    return pending;
  }

  #stop(child: ChildProcess | undefined, reason: string): void {
    if (child !== this.#child) return;
    for (const id of this.#pending.keys()) this.#take(id)?.reject(new WorkerUnavailable(reason));
    this.#child = undefined;
    child?.kill("SIGKILL");
  }
}

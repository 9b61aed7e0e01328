// One timer for all callers: a timer and a promise for each frame would stall the driver before the contestant.
export const FRAME_MS = 20;

/** By the millisecond within a frame at which each is due. */
const listeners = Array.from({ length: FRAME_MS }, () => new Set<() => void>());
let reachedMs = 0;
let timer: NodeJS.Timeout | undefined;

function catchUp(): void {
  while (reachedMs + 1 <= performance.now()) for (const listener of listeners[++reachedMs % FRAME_MS]) listener();
}

/** Gives the function that stops it. */
export function everyFrame(listener: () => void): () => void {
  if (!timer) [reachedMs, timer] = [Math.floor(performance.now()), setInterval(catchUp, 1).unref()];
  const due = listeners[(reachedMs + 1) % FRAME_MS];
  due.add(listener);
  return () => void due.delete(listener);
}

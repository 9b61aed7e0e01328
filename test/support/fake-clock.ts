/** A `Clock` that moves only when told to. */
export function fakeClock(start = Date.UTC(2030, 0, 1)) {
  let now = start;
  const timers = new Set();
  return {
    now: () => now,
    after(ms, run) {
      const timer = { at: now + ms, run };
      timers.add(timer);
      return () => timers.delete(timer);
    },
    /** Runs each timer that falls due, and lets what it starts settle before the next. */
    async advance(ms) {
      const until = now + ms;
      for (;;) {
        const [due] = [...timers].filter(({ at }) => at <= until).sort((a, b) => a.at - b.at);
        if (!due) break;
        timers.delete(due);
        now = Math.max(now, due.at);
        due.run();
        await new Promise(setImmediate);
      }
      now = until;
    },
    get pending() {
      return timers.size;
    },
    clear: () => timers.clear(),
  };
}

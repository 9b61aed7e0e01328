import type { ResolveHook } from "node:module";

const SDK = new URL("../sdk/server/index.js", import.meta.url).href;

/** Lets an agent's file stand anywhere on disk, with no package around it. */
export const resolve: ResolveHook = async (specifier, context, nextResolve) => {
  if (specifier === "callwright/server") return { url: SDK, format: "module", shortCircuit: true };
  try {
    const resolved = await nextResolve(specifier, context);
    // Outside a package of type "module", TypeScript would be run as CommonJS, which these hooks do not reach.
    return /^file:.*\.ts(?:\?|$)/.test(resolved.url) ? { ...resolved, format: "module" } : resolved;
  } catch (error) {
    if (specifier !== "zod") throw error;
    return nextResolve(specifier, { ...context, parentURL: import.meta.url });
  }
};

import type { ResolveHook } from "node:module";

const SDK = new URL("../sdk/server/index.js", import.meta.url).href;
// Outside a package of type "module" these would be run as CommonJS, which the hooks do not reach.
const IS_MODULE = /^file:.*\.(?:ts(?:\?|$)|js\?agent)/;

/** Lets an agent's file stand anywhere on disk, with no package around it. */
export const resolve: ResolveHook = async (specifier, context, nextResolve) => {
  if (specifier === "callwright/server") return { url: SDK, format: "module", shortCircuit: true };
  try {
    const resolved = await nextResolve(specifier, context);
    return IS_MODULE.test(resolved.url) ? { ...resolved, format: "module" } : resolved;
  } catch (error) {
    if (specifier !== "zod") throw error;
    return nextResolve(specifier, { ...context, parentURL: import.meta.url });
  }
};

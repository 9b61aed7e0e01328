import * as sdk from "./index.ts";

/** The widget's script and the SDK's may both be on a page. */
export const Callwright: typeof sdk = Object.assign(Object(Reflect.get(globalThis, "Callwright")), sdk);
Object.assign(globalThis, { Callwright });

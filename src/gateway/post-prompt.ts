import type { Gateway } from "./gateway.ts";

export function attachPostPrompt(_gateway: Gateway): void {}

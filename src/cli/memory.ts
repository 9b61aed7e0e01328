import { setFlagsFromString } from "node:v8";

/** V8's defaults suit a program that has the machine to itself and keeps what it makes. */
export function holdMemoryDown(): void {
  // The heap would grow fourfold between collections, nearly all of it finished turns.
  setFlagsFromString("--heap-growing-percent=50");
  // Optimising undici's HTTP parser takes 40 MB, of which the allocator keeps some, and saves nothing measurable.
  setFlagsFromString("--liftoff-only");
}

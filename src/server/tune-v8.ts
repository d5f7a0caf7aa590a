import { setFlagsFromString } from "node:v8";

/** For a process that is paidan's alone and runs for weeks. Call it before loading the server's code. */
export function tuneV8(): void {
  // Left to itself, V8 lets the heap grow to four times what is in use before it collects.
  setFlagsFromString("--heap-growing-percent=15");
  // It would also let the space for new objects grow to 32 MB, although few of them outlive a request.
  setFlagsFromString("--semi-space-growth-factor=1");
  // The HTTP parser of `fetch` is WebAssembly. Optimising it takes 25 MB, and it only reads GitHub's headers.
  setFlagsFromString("--liftoff-only");
}

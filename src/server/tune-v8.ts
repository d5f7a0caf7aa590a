import { createRequire } from "node:module";
import { setFlagsFromString } from "node:v8";

/** The larger of Node's own modules that the server's libraries and `fetch` will load. */
const builtIns = ["assert", "cluster", "crypto", "dns", "http2", "perf_hooks", "stream/web", "worker_threads", "zlib"];

/** For a process that is paidan's alone and runs for weeks. Call it before loading the server's code. */
export function tuneV8(): void {
  // Node comes with these compiled, but V8 refuses that code once a flag has changed.
  const require = createRequire(import.meta.url);
  for (const name of builtIns) require(`node:${name}`);
  // Left to itself, V8 lets the heap grow to four times what is in use before it collects.
  setFlagsFromString("--heap-growing-percent=15");
  // It would also let the space for new objects grow to 32 MB, although few of them outlive a request.
  setFlagsFromString("--semi-space-growth-factor=1");
  // The HTTP parser of `fetch` is WebAssembly. Optimising it takes 25 MB, and it only reads GitHub's headers.
  setFlagsFromString("--liftoff-only");
}

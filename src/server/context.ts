import type { Coordination } from "../engine/coordination.ts";
import type { Intake } from "../engine/intake.ts";
import type { Runtime } from "../engine/runtime.ts";

/** What the routes work with. */
export interface ServerContext {
  runtime: Runtime;
  intake: Intake;
  coordination: Coordination;
  /** Aborted when the server begins to stop, so that whatever waits can answer. */
  stopped: AbortSignal;
}

import type { Intake } from "../engine/intake/intake.ts";
import type { Runtime } from "../engine/runtime.ts";
import type { Coordination } from "../engine/schedule/coordination.ts";

/** What the routes work with. */
export interface ServerContext {
  runtime: Runtime;
  intake: Intake;
  coordination: Coordination;
  /** Aborted when the server begins to stop, so that whatever waits can answer. */
  stopped: AbortSignal;
}

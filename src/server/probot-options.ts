import type { ApplicationFunctionOptions } from "probot";

export interface PaidanOptions extends Partial<ApplicationFunctionOptions> {
  /** The settings of `paidan serve`. Default: the process's environment. */
  env?: Record<string, string | undefined>;
  /** Stops paidan, and closes its database. */
  signal?: AbortSignal;
}

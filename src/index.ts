import type { Probot } from "probot";
import type { PaidanOptions } from "./cli/probot-options.ts";

export * from "./client/index.ts";
export type { Problem } from "./protocol/problems.ts";
export type { Request } from "./protocol/requests.ts";
export { type CommentReading, readComment } from "./syntax/comment.ts";
export type { ReadOptions } from "./syntax/reading.ts";
export type { PaidanOptions };

/** The Probot app function: runs all that `paidan serve` does, fed by the host's webhooks. */
export default async function paidan(app: Probot, options: PaidanOptions = {}): Promise<void> {
  // Loaded here, so that a user of the client or the parser does not wait for the server's code.
  const { runInside } = await import("./cli/probot-app.ts");
  await runInside(app, options);
}

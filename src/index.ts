import type { Probot } from "probot";
import type { PaidanOptions } from "./server/probot-options.ts";

export * from "./client/index.ts";
export type { Problem } from "./protocol/model/problems.ts";
export type { Request } from "./protocol/model/requests.ts";
export { type CommentReading, readComment } from "./syntax/comment.ts";
export type { ReadOptions } from "./syntax/results.ts";
export type { PaidanOptions };

/** The Probot app function: runs all that `paidan serve` does, fed by the host's webhooks. */
export default async function paidan(app: Probot, options: PaidanOptions = {}): Promise<void> {
  // Loaded here, so that a user of the client or the parser does not wait for the server's code.
  const { runInside } = await import("./server/probot-app.ts");
  await runInside(app, options);
}

import { ApiServer } from "./api/server.ts";
import type { SandboxOptions } from "./options.ts";
import { Sandbox } from "./sandbox.ts";
import { World } from "./world.ts";

export type { Files } from "./acts/commits.ts";
export type { OperationId } from "./api/operations.ts";
export type { Call, Fault, Interceptor } from "./api/server.ts";
export type { Commit } from "./git/objects.ts";
export type { Installation } from "./installation.ts";
export { type LagOption, type LagSettings, usualLag } from "./lag.ts";
export type { CheckRun, CommitStatus, MergeGroup, MergeResult, Permissions, Review, Role } from "./model.ts";
export { toStamp } from "./model.ts";
export { Refusal } from "./refusal.ts";
export type { Repo } from "./repo.ts";
export type { Comment, Pull, ReviewComment, Thread } from "./thread.ts";
export type { User } from "./user.ts";
export type { Delivery, Webhook, WebhookFault } from "./webhooks.ts";
export type { Sandbox, SandboxOptions };

/** Starts a small, stateful GitHub on a free port of 127.0.0.1. */
export async function startSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  const world = new World(options);
  const server = new ApiServer(world);
  world.url = await server.listen(options.port);
  return new Sandbox(world, server);
}

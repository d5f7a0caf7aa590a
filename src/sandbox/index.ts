import { ApiServer } from "./api/server.ts";
import { User } from "./facades/user.ts";
import { World } from "./model/world.ts";
import type { SandboxOptions } from "./options.ts";
import { Sandbox } from "./sandbox.ts";

export type { Files } from "./acts/commits.ts";
export type { OperationId } from "./api/operations.ts";
export type { Call, Fault, Interceptor } from "./api/server.ts";
export { HttpError } from "./errors.ts";
export type { InstallationFacade as Installation } from "./facades/installation.ts";
export type { RepoFacade as Repo } from "./facades/repo.ts";
export type { Commit } from "./git/objects.ts";
export { type LagOption, type LagSettings, usualLag } from "./lag.ts";
export type { CheckRun, Comment, MergeGroup, Pull, Review, ReviewComment, Thread } from "./model/repo.ts";
export { type CommitStatus, type MergeResult, type Permissions, type Role, toStamp } from "./model/values.ts";
export type { Delivery, Webhook, WebhookFault } from "./webhooks.ts";
export type { Sandbox, SandboxOptions, User };

/** Starts a small, stateful GitHub on a free port of 127.0.0.1. */
export async function startSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  const world = new World(options, (home, login, app) => new User(home, login, home.nextId(), app));
  const server = new ApiServer(world);
  world.url = await server.listen(options.port);
  return new Sandbox(world, server);
}

// What a client needs before its first request. Nothing here loads zod, so that commands start quickly.

export { codePointsIn, sessionIdForm, sessionLimits } from "../protocol/bifrost/limits.ts";
export {
  type CommandTaking,
  commandTable,
  hasFlag,
  specOf,
  type TaskCommand,
  takes,
  taskCommands,
} from "../protocol/commands/table.ts";
export { lenses, reportedFailureKinds } from "../protocol/model/requests.ts";
export { stageNamed } from "../protocol/model/stages.ts";

export const apiRoot = "/api/v1";
export const defaultPort = 8765;

export const apiLimits = {
  bodyBytes: 1024 * 1024,
  /** For each token. */
  requestsPerMinute: 1200,
  waitSeconds: 60,
  pageSize: 200,
} as const;

export const workLimits = {
  claimSeconds: 60,
  jobsInHeartbeat: 2000,
  /** These three bound one delivery. */
  files: 2000,
  binaryFiles: 50,
  bytes: 25 * 1024 * 1024,
  pathCharacters: 1000,
  /** What the server supplies to one job. */
  inputs: { files: 500, bytes: 20 * 1024 * 1024 },
  policy: { files: 200, bytes: 1024 * 1024 },
} as const;

/** Whose a token says it is. Only the server can tell whether that is so. */
export interface TokenLabel {
  /** The id of the hub repository. */
  workspace: number;
  agent: string;
}

/**
 * A token names its agent, so that a message queued with no server in reach still has an owner.
 * It starts with `sk-`, so that secret scanners, the bot's own among them, know it for a secret.
 */
export function formatToken({ workspace, agent }: TokenLabel, secret: string): string {
  return `sk-paidan-${secret}-${Buffer.from(`${workspace}/${agent}`).toString("base64url")}`;
}

export function labelOf(token: string | undefined): TokenLabel | undefined {
  const encoded = /^sk-paidan-[\da-f]+-([\w-]+)$/.exec(token ?? "")?.[1] ?? "";
  const [, workspace, agent] = /^(\d+)\/(.+)$/.exec(Buffer.from(encoded, "base64url").toString()) ?? [];
  return agent === undefined ? undefined : { workspace: Number(workspace), agent };
}

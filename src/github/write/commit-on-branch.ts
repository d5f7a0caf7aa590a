import { z } from "zod";
import type { TreeItem } from "../client/caches.ts";
import type { RepoClient } from "../client/client.ts";
import { httpFailure, isPermanent, rateLimitEnd } from "../client/errors.ts";
import type { Priority } from "./budget.ts";

const mutation = `mutation ($input: CreateCommitOnBranchInput!) {
  createCommitOnBranch(input: $input) { commit { oid tree { oid entries { name mode oid } } } }
}`;

const entrySchema = z.object({ name: z.string(), mode: z.number(), oid: z.string() });
const commitSchema = z.object({ oid: z.string(), tree: z.object({ oid: z.string(), entries: z.array(entrySchema) }) });
const madeSchema = z.object({ data: z.object({ createCommitOnBranch: z.object({ commit: commitSchema }) }) });
const refusedSchema = z.object({ errors: z.array(z.object({ type: z.string().optional(), message: z.string() })) });

// After GraphQL has failed, asking again for each commit would waste a write each time.
const restOnlyMs = { refused: 3600_000, unclear: 5 * 60_000 };

export interface WantedCommit {
  branch: string;
  parent: string;
  message: string;
  /** Null deletes the file. */
  files: [path: string, content: Buffer | null][];
}

type Outcome =
  | { kind: "made"; commit: string; tree: string; root: Map<string, TreeItem> }
  | { kind: "raced" | "protected"; message: string }
  /** Nothing was committed, and REST is to be asked. */
  | { kind: "unavailable" };

export function namesProtection(message: string): boolean {
  return /rule violation|protected|pull request|status check|not authorized to push/i.test(message);
}

function inputOf({ address }: RepoClient, { branch, parent, message, files }: WantedCommit): object {
  const [headline, ...body] = message.split("\n");
  return {
    branch: { repositoryNameWithOwner: address.name, branchName: branch },
    expectedHeadOid: parent,
    message: { headline, body: body.join("\n").replace(/^\n/, "") },
    fileChanges: {
      additions: files.flatMap(([path, content]) => (content ? [{ path, contents: content.toString("base64") }] : [])),
      deletions: files.flatMap(([path, content]) => (content ? [] : [{ path }])),
    },
  };
}

function outcomeOf(answer: unknown): Outcome {
  const made = madeSchema.safeParse(answer).data?.data.createCommitOnBranch.commit;
  if (made) {
    const items = made.tree.entries.map(
      ({ name, mode, oid }) => [name, { mode: mode.toString(8).padStart(6, "0"), sha: oid }] as const,
    );
    return { kind: "made", commit: made.oid, tree: made.tree.oid, root: new Map(items) };
  }
  const [{ type, message } = { message: "" }] = refusedSchema.safeParse(answer).data?.errors ?? [];
  if (type === "STALE_DATA") return { kind: "raced", message };
  return namesProtection(message) ? { kind: "protected", message } : { kind: "unavailable" };
}

/** Commits plain files to a branch in one write, where REST takes three. */
export async function commitOnBranch(repo: RepoClient, wanted: WantedCommit, priority: Priority): Promise<Outcome> {
  const { github, address } = repo;
  const { restOnlyUntil } = github.caches;
  if ((restOnlyUntil.get(`${address.id}`) ?? 0) > github.now()) return { kind: "unavailable" };
  const giveUp = (ms: number): unknown => restOnlyUntil.set(`${address.id}`, github.now() + ms);
  const send = async (): Promise<{ data: unknown }> => {
    try {
      return { data: await github.graphql(address.installation, mutation, { input: inputOf(repo, wanted) }) };
    } catch (error) {
      // GraphQL's hourly quota is its own, but a secondary limit holds for REST too.
      const isOwnQuota = `${httpFailure(error)?.response?.headers["x-ratelimit-remaining"]}` === "0";
      const isLimited = rateLimitEnd(error, github.now()) !== undefined;
      if (isLimited ? isOwnQuota : isPermanent(error)) return { data: undefined };
      // The commit may have been made, so the caller must look at the branch before REST is asked.
      if (!isLimited) giveUp(restOnlyMs.unclear);
      throw error;
    }
  };
  const outcome = outcomeOf(await repo.write(priority, send));
  if (outcome.kind === "unavailable") giveUp(restOnlyMs.refused);
  return outcome;
}

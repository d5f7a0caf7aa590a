import { z } from "zod";
import { signatureOf } from "../acts/commits.ts";
import { pushRef } from "../acts/refs.ts";
import { HttpError } from "../errors.ts";
import { type Edit, modes } from "../git/objects.ts";
import type { Repo } from "../model/repo.ts";
import type { Account } from "../model/values.ts";
import { Failed, GraphObject } from "./execute.ts";
import { QueryError } from "./parse.ts";

const commitInput = z.strictObject({
  branch: z.strictObject({ repositoryNameWithOwner: z.string(), branchName: z.string() }),
  expectedHeadOid: z.string(),
  message: z.strictObject({ headline: z.string(), body: z.string().optional() }),
  fileChanges: z
    .strictObject({
      additions: z.array(z.strictObject({ path: z.string(), contents: z.base64() })).default([]),
      deletions: z.array(z.strictObject({ path: z.string() })).default([]),
    })
    .prefault({}),
});

function commitOn(repo: Repo, actor: Account, input: z.infer<typeof commitInput>): GraphObject | Failed {
  const { git } = repo;
  const { expectedHeadOid: parent, message, fileChanges } = input;
  const ref = `refs/heads/${input.branch.branchName}`;
  if (!repo.refs.has(ref)) return new Failed("NOT_FOUND", `Could not resolve to a Ref named ${ref}.`);
  if (repo.refs.get(ref) !== parent)
    return new Failed("STALE_DATA", `Expected branch to point to "${parent}" but it did not. Pull and try again.`);
  const base = git.commit(parent).tree;
  const absent = fileChanges.deletions.find(({ path }) => !git.find(base, path));
  if (absent)
    return new Failed("UNPROCESSABLE", `A path was requested for deletion which does not exist: ${absent.path}`);
  const tree = git.editTree(base, [
    ...fileChanges.deletions.map(({ path }): Edit => [path, null]),
    ...fileChanges.additions.map(
      ({ path, contents }): Edit => [path, { mode: modes.file, sha: git.addBlob(Buffer.from(contents, "base64")) }],
    ),
  ]);
  const author = signatureOf(repo, actor);
  const text = message.body ? `${message.headline}\n\n${message.body}` : message.headline;
  const { sha } = git.addCommit({ message: text, tree, parents: [parent], author, committer: author });
  pushRef(repo, actor, ref, sha);
  const entries = [...git.tree(tree)].map(
    ([name, { mode, sha: oid }]) => new GraphObject(["TreeEntry"], { name, oid, mode: Number.parseInt(mode, 8) }),
  );
  const commit = new GraphObject(["Commit"], { oid: sha, tree: new GraphObject(["Tree"], { oid: tree, entries }) });
  return new GraphObject(["CreateCommitOnBranchPayload"], { commit });
}

/** The one mutation that is served. `writable` throws unless the caller may write to that repository's contents. */
export function mutationRoot(actor: Account, writable: (name: string) => Repo): GraphObject {
  return new GraphObject(["Mutation"], {
    createCommitOnBranch: ({ input }: { input: unknown }) => {
      const { data, error } = commitInput.safeParse(input);
      if (!data) throw new QueryError(`Variable $input was provided invalid value: ${z.prettifyError(error)}`);
      try {
        return commitOn(writable(data.branch.repositoryNameWithOwner), actor, data);
      } catch (refusal) {
        if (!(refusal instanceof HttpError)) throw refusal;
        return new Failed(refusal.status === 404 ? "NOT_FOUND" : "FORBIDDEN", refusal.message);
      }
    },
  });
}

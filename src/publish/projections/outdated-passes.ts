import type { OwnRun } from "../../github/read/own-check.ts";
import { commitKey } from "../../protocol/model/keys.ts";
import { threadKey } from "../../protocol/model/values.ts";
import type { PublishContext } from "../context.ts";

export type Commit = { repo: number; head: string };

/**
 * What becomes of a pass on a commit that no open pull request or merge group has. It stays if it was merged.
 * A merge group ends before its pull requests are known to have merged, so its pass is undecided while they all pass.
 */
export async function fateOfPass(
  { state }: PublishContext,
  { repo, head }: Commit,
  { pulls: numbers = [] }: OwnRun,
): Promise<"stays" | "undecided" | "goes"> {
  const pulls = await Promise.all(numbers.map((number) => state.get("pull", threadKey({ repo, number }))));
  const merged = pulls.filter((pull) => pull?.state === "merged");
  if (merged.some((pull) => pull?.head === head || pull?.merge?.commit === head)) return "stays";
  if (pulls.length === 0 || !(await state.get("group", commitKey(repo, head)))) return "goes";
  if (merged.length === pulls.length) return "stays";
  return pulls.every((pull) => pull?.state !== "closed" && pull?.verdict?.conclusion === "success")
    ? "undecided"
    : "goes";
}

import type { Draft } from "../protocol/draft.ts";
import type { Pull } from "../protocol/pull.ts";
import { threadKey } from "../protocol/values.ts";
import type { Views } from "../store/views.ts";
import type { Decision } from "./decision.ts";

function passes(pull: Pull | undefined): boolean {
  return pull?.state === "open" && pull.verdict?.conclusion === "success";
}

function gistOf(pull: Pull | undefined): string {
  return JSON.stringify([pull?.state, pull?.head, pull?.draft, pull?.verdict]);
}

/** The checks of the pull requests and merge groups that a draft changed. One that takes a pass back goes first. */
export async function checkViews(draft: Draft, stored: Views, workspace: number): Promise<Decision["views"]> {
  const views: Decision["views"] = [];
  // `passed` covers a pass that is on its way to GitHub at this moment.
  const show = async (repo: number, head: string, mayPass: boolean, passed = false): Promise<void> => {
    const key = `check:${repo}:${head}`;
    const withdraws = !mayPass && (passed || (await stored.mayShowPass(workspace, key)));
    views.push({ key, urgency: withdraws ? "withdrawal" : "check" });
  };
  for (const pull of draft.changed("pull")) {
    const before = await draft.stored.get("pull", threadKey(pull));
    if (gistOf(before) === gistOf(pull)) continue;
    const { repo, head, state, verdict } = pull;
    const mayPass = state === "merged" || passes(pull);
    const hasLeft = before !== undefined && (before.head !== head || state === "closed");
    // Anybody can push to pull requests of their own or close them, so those must not crowd out other withdrawals.
    if (hasLeft && passes(before) && before.verdict?.task === undefined) {
      views.push({ key: `check:${repo}:${before.head}`, urgency: "outdated" });
    } else if (before) {
      await show(repo, before.head, mayPass && !hasLeft, passes(before));
    }
    if (before?.head !== head) await show(repo, head, mayPass);
    for (const group of await draft.find("group", { equal: [`member:${threadKey(pull)}`] })) {
      await show(repo, group.head, mayPass, passes(before));
    }
    if (verdict?.task !== undefined) views.push({ key: `card:${verdict.task}`, urgency: "lagging" });
  }
  for (const { repo, head, members, whole } of draft.changed("group")) {
    const pulls = await Promise.all(members.map((number) => draft.get("pull", threadKey({ repo, number }))));
    await show(repo, head, whole && pulls.length > 0 && pulls.every(passes));
  }
  return views;
}

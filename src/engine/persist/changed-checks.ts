import type { Changeset } from "../../protocol/model/changeset.ts";
import { terms } from "../../protocol/model/keys.ts";
import type { Pull } from "../../protocol/model/pull.ts";
import { threadKey } from "../../protocol/model/values.ts";
import { projectionKeys } from "../../store/keys.ts";
import type { Projections } from "../../store/projections.ts";
import type { StaleProjection } from "../decide/decision.ts";

export function passes(pull: Pull | undefined): boolean {
  return pull?.state === "open" && pull.verdict?.conclusion === "success";
}

function summarise(pull: Pull | undefined): string {
  return JSON.stringify([pull?.state, pull?.head, pull?.draft, pull?.verdict]);
}

/** The checks of the pull requests and merge groups that a changeset changed. One that takes a pass back goes first. */
export async function changedChecks(
  changeset: Changeset,
  stored: Projections,
  workspace: number,
): Promise<StaleProjection[]> {
  const projections: StaleProjection[] = [];
  // `passed` covers a pass that is on its way to GitHub at this moment.
  const show = async (repo: number, head: string, mayPass: boolean, passed = false): Promise<void> => {
    const key = projectionKeys.check(repo, head);
    const withdraws = !mayPass && (passed || (await stored.mayShowPass(workspace, key)));
    projections.push({ key, urgency: withdraws ? "withdrawal" : "check" });
  };
  for (const pull of changeset.changed("pull")) {
    const before = await changeset.stored.get("pull", threadKey(pull));
    if (summarise(before) === summarise(pull)) continue;
    const { repo, head, state, verdict } = pull;
    const mayPass = state === "merged" || passes(pull);
    const hasLeft = before !== undefined && (before.head !== head || state === "closed");
    // Anybody can push to pull requests of their own or close them, so those must not crowd out other withdrawals.
    if (hasLeft && passes(before) && before.verdict?.task === undefined) {
      projections.push({ key: projectionKeys.check(repo, before.head), urgency: "outdated" });
    } else if (before) {
      await show(repo, before.head, mayPass && !hasLeft, passes(before));
    }
    if (before?.head !== head) await show(repo, head, mayPass);
    for (const group of await changeset.find("group", { equal: [terms.group.member(pull)] })) {
      await show(repo, group.head, mayPass, passes(before));
    }
    if (verdict?.task !== undefined) projections.push({ key: projectionKeys.card(verdict.task), urgency: "lagging" });
  }
  for (const { repo, head, members, whole } of changeset.changed("group")) {
    const pulls = await Promise.all(members.map((number) => changeset.get("pull", threadKey({ repo, number }))));
    await show(repo, head, whole && pulls.length > 0 && pulls.every(passes));
  }
  return projections;
}

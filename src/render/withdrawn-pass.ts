import type { PublishedVerdict } from "../protocol/gate/published-verdict.ts";
import type { Verdict } from "../protocol/gate/verdict.ts";
import type { Thread } from "../protocol/model/values.ts";
import { languageOf, type Workspace } from "../protocol/model/workspace.ts";
import { fenced, sayIn } from "../text/markdown.ts";
import { type CheckOutput, publishedVerdict } from "./check.ts";

/** The check that covers a pass on a commit which no open pull request or merge group has any longer. */
export function renderWithdrawal(workspace: Workspace, head: string, pull: Thread, task?: number): CheckOutput {
  const say = sayIn(languageOf(workspace));
  const bare: Verdict = { conclusion: "failure", pull, head, task, signatures: [], locks: [], reasons: [] };
  const verdict: PublishedVerdict = { ...publishedVerdict(workspace, bare), reasons: [{ code: "withdrawn" }] };
  return {
    status: "completed",
    conclusion: "failure",
    title: say(
      "通过已撤回：这个提交已不是任何未关闭 PR 的最新提交。",
      "Pass withdrawn: this commit is no longer the head of an open pull request.",
    ),
    summary: say(
      "不需要处理。重新打开 PR，或把这个提交推回去，它就会重新接受检查。",
      "Nothing needs doing. If the pull request is reopened, or this commit is pushed back, it is judged again.",
    ),
    text: fenced(JSON.stringify(verdict), "json"),
    annotations: [],
  };
}

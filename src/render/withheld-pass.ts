import type { Verdict } from "../protocol/gate/verdict.ts";
import { languageOf, type Workspace } from "../protocol/model/workspace.ts";
import { sayIn } from "../text/markdown.ts";
import type { CheckOutput } from "./check.ts";
import { renderWithdrawal } from "./withdrawn-pass.ts";

/** The check of a pull request with no task that failed before a restore, and would pass after it. */
export function renderWithheldPass(workspace: Workspace, { head, pull }: Verdict): CheckOutput {
  const say = sayIn(languageOf(workspace));
  return {
    ...renderWithdrawal(workspace, head, pull),
    title: say(
      "这个提交在数据库恢复之前没有通过：请推送一个新提交。",
      "This commit failed before the database was restored: push a new commit.",
    ),
    summary: say(
      "数据库是从账本恢复的，通过 API 发出的派单可能已丢失。如果有派单占用了这些文件，请总控重新派单。否则请推送一个新提交，空提交也可以。",
      "The database was restored, and a dispatch made through the API may have been lost. If one held these files, the controller should repeat it. Otherwise push a new commit; an empty one will do.",
    ),
  };
}

import { pinLogin } from "../../protocol/identity/accounts.ts";
import { rosterPath } from "../../protocol/identity/roster.ts";
import type { Changeset } from "../../protocol/model/changeset.ts";
import { recordFiles } from "../../protocol/model/record-files.ts";
import type { Files } from "../../protocol/model/values.ts";
import { noteEarlierDispatches, takeCoordination } from "../../protocol/plans/coordination.ts";
import type { PlanProblem } from "../../protocol/plans/plan.ts";
import { renderCoordinationReport, renderEditedDispatch } from "../../render/coordination.ts";
import type { Batch } from "./batch.ts";
import { defaultTip } from "./branch-tips.ts";
import type { Decision } from "./decision.ts";
import { coordinationAt, originsOf } from "./dispatch-origins.ts";

/** The roster has just gained `plans: coordination`. */
export async function beginCoordination(batch: Batch, changeset: Changeset): Promise<void> {
  const { commit } = await defaultTip(batch, batch.workspace);
  const reading = commit === undefined ? undefined : await coordinationAt(batch, changeset, commit);
  if (commit !== undefined && reading && "dispatches" in reading)
    await noteEarlierDispatches(changeset, commit, reading.dispatches);
}

/** Takes the new dispatches in COORDINATION.md. `changed` is what the hub's push changed, where that is known. */
export async function followCoordination(
  batch: Batch,
  { changeset, intents }: Decision,
  tip: string,
  changed?: Files,
): Promise<void> {
  const workspace = await changeset.get("workspace", "");
  if (workspace?.roster?.plans !== "coordination" || workspace.fault) return;
  // What was pushed under a broken roster is read when that is mended.
  if (changed && !changed.some(([path]) => path === recordFiles.COORDINATION.path || path === rosterPath)) return;
  const [file, reading] = [await changeset.get("coordination", ""), await coordinationAt(batch, changeset, tip)];
  const report = (key: string, problems: PlanProblem[]): unknown =>
    intents.push({
      key: `coordination:${key}`,
      write: {
        kind: "issue",
        repo: workspace.hub.id,
        labels: [],
        ...renderCoordinationReport(workspace, tip, problems),
      },
    });
  if (!reading || "problem" in reading) {
    const problem = reading?.problem ?? { code: "not-text", line: 1 };
    return void report(`${problem.code}:${file?.commit}`, [problem]);
  }
  if (!file) return noteEarlierDispatches(changeset, tip, reading.dispatches);
  const { problems, edits } = await takeCoordination(changeset, tip, reading.dispatches, async (fresh) => {
    const origins = await originsOf(batch, changeset, tip, fresh);
    for (const origin of new Set(origins.values()))
      for (const account of typeof origin === "string" ? [] : origin.pushers) await pinLogin(changeset, account);
    return origins;
  });
  if (problems.length > 0) report(tip, problems);
  for (const { id, line, issue } of edits) {
    const [thread, body] = [{ repo: workspace.hub.id, number: issue }, renderEditedDispatch(workspace, line)];
    intents.push({ key: `coordination-edit:${id}`, write: { kind: "comment", thread, body } });
  }
}

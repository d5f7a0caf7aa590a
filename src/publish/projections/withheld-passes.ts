import { readOwnRun } from "../../github/read/own-check.ts";
import type { Verdict } from "../../protocol/gate/verdict.ts";
import { workspaceNotes } from "../../store/keys.ts";
import type { PublishContext } from "../context.ts";
import { digest } from "../markers.ts";

/**
 * A dispatch through the API is on no thread, so it may have been lost with the database, and its hold with it. If the
 * first verdict after a restore would turn a failing pull request with no task green, that pass is withheld until the
 * verdict changes.
 */
export async function isWithheld(context: PublishContext, verdict: Verdict): Promise<boolean> {
  const { store, workspace } = context;
  const restored = verdict.task === undefined && (await store.notes.get(workspace, workspaceNotes.restored));
  if (!restored) return false;
  const note = workspaceNotes.withheld(verdict.pull.repo, verdict.head);
  const noted = await store.notes.get(workspace, note);
  const withheld =
    noted?.restoredAt === restored.at
      ? noted.verdict === digest(verdict)
      : verdict.conclusion === "success" &&
        (await readOwnRun(await context.repo(verdict.pull.repo), verdict.head))?.state === "failure";
  await store.notes.set(workspace, note, { restoredAt: restored.at, verdict: withheld ? digest(verdict) : undefined });
  return withheld;
}

import type { Changeset } from "../model/changeset.ts";
import { observePull } from "../observe/pulls.ts";

/** Runs when the timer of the pull request with this `threadKey` is due, and has it read and judged again. */
export async function recheck(changeset: Changeset, key: string): Promise<void> {
  const pull = await changeset.get("pull", key);
  if (pull?.state !== "open") return;
  // Stored first, so that it is judged even if the read tells nothing new.
  changeset.put({ kind: "pull", key, document: pull });
  await observePull(changeset, pull);
}

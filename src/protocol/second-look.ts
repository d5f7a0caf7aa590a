import type { Draft } from "./draft.ts";
import { observePull } from "./pulls.ts";

/** Runs when the timer of the pull request with this `threadKey` is due, and has it read and judged again. */
export async function lookAgain(draft: Draft, key: string): Promise<void> {
  const pull = await draft.get("pull", key);
  if (pull?.state !== "open") return;
  // Stored first, so that it is judged even if the read tells nothing new.
  draft.put({ kind: "pull", key, document: pull });
  await observePull(draft, pull);
}

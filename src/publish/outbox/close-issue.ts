import type { RepoClient } from "../../github/client/client.ts";
import type { Tries } from "../../github/client/errors.ts";
import { isGone } from "../retry.ts";

/** Closes an issue as completed. That is safe to repeat, and an issue that is gone needs no closing. */
export async function closeIssue(client: RepoClient, issue_number: number, tries: Tries): Promise<void> {
  const closed = { issue_number, state: "closed", state_reason: "completed" } as const;
  try {
    await client.write("call", (rest, where) => rest.issues.update({ ...where, ...closed }));
  } catch (error) {
    if (!isGone(error, tries)) throw error;
  }
}

import { terms } from "../../protocol/model/keys.ts";
import { openTasks } from "../../protocol/model/lookups.ts";
import type { RepoRecord } from "../../store/repos.ts";
import type { Swept } from "../intake/catch-up.ts";
import type { Runtime } from "../runtime.ts";

const idleMs = 15_000;
// A list that has changed costs one of the hour's 5,000 calls, and the last of those are kept for decisions.
const quotaKept = 1500;

/** Whether somebody's turn is open, in a task or a discussion. */
async function isUnderWay({ store }: Runtime, workspace: number): Promise<boolean> {
  const state = store.state(workspace);
  if ((await openTasks(state)).some(({ phase }) => phase !== "pending")) return true;
  return (await state.find("session", { prefix: [terms.session.awaits("")] })).length > 0;
}

/** With --poll, how soon to look again. Undefined leaves it to the usual interval. */
export async function pollAgainIn(runtime: Runtime, repo: RepoRecord, swept: Swept): Promise<number | undefined> {
  const { pollMs } = runtime;
  if (pollMs === undefined || swept.isIdle || swept.quotaLeft < quotaKept) return undefined;
  return swept.foundAny || (await isUnderWay(runtime, repo.workspace)) ? pollMs : idleMs;
}

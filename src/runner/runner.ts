import { AgentLoop, type LoopRules } from "./agent-loop.ts";
import type { Display } from "./display.ts";
import { lockAgentFolder } from "./folders.ts";
import type { Member } from "./jobs/context.ts";
import { Places } from "./places.ts";
import { Repositories } from "./repositories.ts";

export interface RunnerOptions {
  /** The runner's folder. */
  root: string;
  display: Display;
  /** Ends the runs under way. Finished work stays on disk for the next start. */
  signal: AbortSignal;
  /** Does what waits now, and ends. */
  once?: boolean;
}

/** `refused`: the server no longer takes some agent's token. `failed`: a job met a fault of the runner's own. */
export type RunnerEnd = "done" | "refused" | "failed";

/** Works for the members until the signal says to stop, or until every token is refused. */
export async function runTeam(members: Member[], { root, display, signal, once }: RunnerOptions): Promise<RunnerEnd> {
  const repositories = new Repositories(root);
  const finished = new AbortController();
  const loops = new Set<AgentLoop>();
  const rules: LoopRules = {
    // A job under way may be waiting for an answer in a discussion.
    takes: (item, isFirstRead) => !once || isFirstRead || item.kind === "discussion",
    retries: !once,
    onChange() {
      if (once && [...loops].every((loop) => loop.hasReadInbox && !loop.isBusy)) finished.abort();
    },
  };
  const folders = [];
  for (const { hub, agent } of members) folders.push(await lockAgentFolder(root, hub, agent));
  const ends = await Promise.all(
    folders.map(async (folder, index): Promise<RunnerEnd> => {
      const member = members[index] as Member;
      const workplace = { member, root, folder, repositories, display, places: new Places(member.limits.concurrency) };
      const loop = new AgentLoop(workplace, rules, AbortSignal.any([signal, finished.signal]));
      loops.add(loop);
      try {
        await loop.run();
        return loop.hasFailed ? "failed" : "done";
      } catch (error) {
        display.event(member.agent, `stops: ${(error as Error).message}`);
        display.status(member.agent, "stopped");
        return "refused";
      } finally {
        folder.unlock();
        loops.delete(loop);
        rules.onChange();
      }
    }),
  );
  await repositories.idle();
  return ends.find((end) => end !== "done") ?? "done";
}

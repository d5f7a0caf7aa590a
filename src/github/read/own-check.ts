import type { Verdict } from "../../protocol/gate/verdict.ts";
import type { RepoClient } from "../client/client.ts";
import { checkName, readCheckRuns } from "./queries.ts";

/** One of the App's own check runs. */
export interface OwnRun {
  run: number;
  digest: string;
  state: Verdict["conclusion"];
  /** The pull requests that it speaks for. Not every stored run has them. */
  pulls?: number[];
  task?: number;
}

/** The run that GitHub shows for the App on a commit. */
export async function readOwnRun(client: RepoClient, commit: string): Promise<OwnRun | undefined> {
  const runs = await readCheckRuns(client, commit, { check_name: checkName, filter: "all" });
  const [last] = runs.filter(({ app }) => app?.id === client.github.credentials.appId).sort((a, b) => b.id - a.id);
  if (!last) return undefined;
  const state = last.status !== "completed" ? "in_progress" : last.conclusion === "success" ? "success" : "failure";
  // From the JSON that ends the text. A quote in users' words is escaped there, so they can't match.
  const [, pull, task] = /"pull":(\d+),"head":"\w+","task":(\d+)?[^\n]*\r?\n`+\s*$/.exec(last.output.text ?? "") ?? [];
  return {
    run: last.id,
    digest: last.external_id?.split(":")[1] ?? "",
    state,
    pulls: pull === undefined ? undefined : [Number(pull)],
    task: task === undefined ? undefined : Number(task),
  };
}

import { type PublishedVerdict, publishedVerdictSchema } from "../protocol/gate/published-verdict.ts";
import { pageSize, type Repository } from "./repository.ts";

interface CheckRun {
  id: number;
  app: { id: number } | null;
  status: string;
  conclusion: string | null;
  output: { title: string | null; text: string | null };
}

export interface Judgement {
  verdict: PublishedVerdict;
  /** Says who must do what next. */
  title: string;
}

export interface Pull {
  number: number;
  head: { sha: string };
  base: { ref: string };
  updated_at: string;
  merged_at: string | null;
  merge_commit_sha: string | null;
}

function judgementIn(run: CheckRun, head: string): Judgement {
  const json = /^`{3,}json\r?\n(.+)\r?\n`{3,}\s*$(?![\s\S])/m.exec(run.output.text ?? "")?.[1];
  const { data: verdict } = publishedVerdictSchema.safeParse(json && JSON.parse(json));
  if (verdict?.head !== head) {
    throw new Error(`The App's check on ${head} holds no verdict that this Action can read. Use the server's version.`);
  }
  const hasPassed = run.status === "completed" && run.conclusion === "success";
  const conclusion = verdict.conclusion === "success" && !hasPassed ? "failure" : verdict.conclusion;
  return { verdict: { ...verdict, conclusion }, title: run.output.title ?? "" };
}

/** What the App has said of a commit, newest first. Only an App can write or change a run under its own id. */
export async function judgementsOn(repo: Repository, appId: number, head: string): Promise<Judgement[]> {
  const runs: CheckRun[] = [];
  for (let page = 1; runs.length === (page - 1) * pageSize; page++) {
    const query = { check_name: "paidan", app_id: appId, filter: "all", per_page: pageSize, page };
    runs.push(...(await repo.get<{ check_runs: CheckRun[] }>(`/commits/${head}/check-runs`, query)).check_runs);
  }
  const own = runs.filter(({ app }) => app?.id === appId);
  return own.sort((a, b) => b.id - a.id).map((run) => judgementIn(run, head));
}

const maxPages = 30;

/** Merged pull requests, the latest merge first, back to `since`. Pages are read only as they are needed. */
export async function* mergedPulls(repo: Repository, since = ""): AsyncGenerator<Pull & { merged_at: string }> {
  const waiting = new Map<number, Pull & { merged_at: string }>();
  for (let page = 1; page <= maxPages; page++) {
    const query = { state: "closed", sort: "updated", direction: "desc", per_page: pageSize, page };
    const pulls = await repo.get<Pull[]>("/pulls", query);
    for (const { merged_at, ...pull } of pulls) {
      if (merged_at && merged_at >= since) waiting.set(pull.number, { ...pull, merged_at });
    }
    // A merge is an update, so nothing on a later page was merged after this.
    const horizon = pulls[pageSize - 1]?.updated_at ?? "";
    const isLast = horizon === "" || horizon < since;
    const ready = [...waiting.values()].filter(({ merged_at }) => isLast || merged_at > horizon);
    for (const pull of ready.sort((a, b) => b.merged_at.localeCompare(a.merged_at) || b.number - a.number)) {
      waiting.delete(pull.number);
      yield pull;
    }
    if (isLast) return;
  }
  throw new Error(
    `The answer is not among the last ${maxPages * pageSize} closed pull requests. Give pull-request, or for paths public-key.`,
  );
}

import type { CheckReport } from "../../protocol/model/facts.ts";
import type { RepoClient } from "../client/client.ts";
import { unlessStatus } from "../client/errors.ts";
import { readCheckRuns } from "./queries.ts";

const maxTitleLength = 500;

type Run = Awaited<ReturnType<typeof readCheckRuns>>[number];

function stateOfRun({ status, conclusion }: Run): CheckReport["state"] {
  if (status !== "completed") return "pending";
  if (conclusion === "skipped" || conclusion === "neutral") return "skipped";
  return conclusion === "success" ? "success" : "failed";
}

/** A re-run begins after the run that it replaces has ended. Two jobs of one workflow that share a name overlap. */
function ranBeside(run: Run, latest: Run): boolean {
  return Date.parse(run.completed_at ?? "") > Date.parse(latest.started_at ?? "");
}

/** The latest run of each name from each suite. Every workflow has a suite of its own, under one app. */
export async function readRunReports(client: RepoClient, commit: string): Promise<CheckReport[]> {
  // GitHub's own `latest` goes by the time of completion, and so could show an old success in place of a re-run.
  const runs = (await readCheckRuns(client, commit, { filter: "all" })).toSorted((a, b) => a.id - b.id);
  const sourceOf = ({ app, check_suite, name }: Run): string => `${app?.id} ${check_suite?.id} ${name}`;
  const latest = new Map(runs.map((run) => [sourceOf(run), run]));
  const standing = runs.filter((run) => {
    const last = latest.get(sourceOf(run)) ?? run;
    return run === last || ranBeside(run, last);
  });
  return standing.map((run) => ({
    name: run.name,
    app: run.app?.id,
    state: stateOfRun(run),
    title: run.output?.title?.slice(0, maxTitleLength),
    url: run.html_url ?? undefined,
  }));
}

/** The latest status of each context from each account. Undefined if the App may not read statuses. */
export async function readStatusReports(client: RepoClient, ref: string): Promise<CheckReport[] | undefined> {
  // The combined status would be shorter, but it does not say who posted each.
  const listing = client.list((rest, page) => rest.repos.listCommitStatusesForRef({ ...page, ref }));
  const statuses = (await unlessStatus(listing, 403))?.toSorted((a, b) => a.id - b.id);
  if (!statuses) return undefined;
  const latest = new Map(statuses.map((status) => [`${status.creator?.id} ${status.context.toLowerCase()}`, status]));
  return [...latest.values()].map(({ id, context, state, creator, description, target_url, created_at }) => ({
    name: context,
    state: state === "success" || state === "pending" ? state : "failed",
    title: description?.slice(0, maxTitleLength),
    url: target_url ?? undefined,
    status: { id, by: creator ? { id: creator.id, login: creator.login } : undefined, at: Date.parse(created_at) },
  }));
}

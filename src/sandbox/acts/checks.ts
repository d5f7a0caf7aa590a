import { found, HttpError } from "../errors.ts";
import type { CheckRun, Repo } from "../model/repo.ts";
import type { Account, Annotation, Conclusion } from "../model/values.ts";
import { checkRunJson, checkSuiteJson } from "../shapes/commits.ts";
import { announce } from "./announce.ts";

/** Under the API's names. */
export interface CheckFields {
  /** Not in the API: the workflow whose check suite a new run joins. */
  workflow?: string;
  name?: string;
  status?: CheckRun["status"];
  conclusion?: Conclusion;
  external_id?: string;
  details_url?: string;
  output?: { title?: string; summary: string; text?: string; annotations?: Annotation[] };
}

function announceRun(run: CheckRun, actor: Account, action: string): void {
  announce(run.repo, actor, "check_run", () => ({
    action,
    check_run: { ...checkRunJson(run), check_suite: checkSuiteJson(run) },
  }));
}

function requireConclusion(fields: CheckFields, earlier: Conclusion | null): void {
  if (fields.status === "completed" && !fields.conclusion && !earlier) {
    throw new HttpError(422, 'Invalid request.\n\n"conclusion" wasn\'t supplied.');
  }
}

export function createCheck(repo: Repo, author: Account, headSha: string, name: string, fields: CheckFields): CheckRun {
  if (!author.app) throw new HttpError(403, "You must authenticate via a GitHub App.");
  found(repo.git.commits.get(headSha), `No commit found for SHA: ${headSha}`, 422);
  requireConclusion(fields, null);
  const { world } = repo;
  const siblings = repo.checkRunsBySha.get(headSha) ?? [];
  const run: CheckRun = {
    id: world.nextId(),
    suiteId:
      siblings.find((other) => other.author === author && other.workflow === fields.workflow)?.suiteId ??
      world.nextId(),
    workflow: fields.workflow,
    ...{ repo, author, name, headSha, status: "queued", conclusion: null, externalId: "", detailsUrl: null },
    ...{ title: null, summary: null, text: null, annotations: [], startedAt: world.stamp(), completedAt: null },
  };
  repo.checkRuns.set(run.id, run);
  repo.checkRunsBySha.set(headSha, [...siblings, run]);
  updateCheck(run, author, fields);
  if (author !== world.bot && run.status !== "completed") announceRun(run, author, "created");
  return run;
}

export function updateCheck(run: CheckRun, actor: Account, fields: CheckFields): void {
  if (actor !== run.author) throw new HttpError(403, "This check run can only be modified by the App that created it.");
  requireConclusion(fields, run.conclusion);
  const { output, conclusion } = fields;
  run.name = fields.name ?? run.name;
  run.externalId = fields.external_id ?? run.externalId;
  run.detailsUrl = fields.details_url ?? run.detailsUrl;
  run.title = output?.title ?? run.title;
  run.summary = output?.summary ?? run.summary;
  run.text = output?.text ?? run.text;
  run.annotations.push(...(output?.annotations ?? []));
  if (conclusion) {
    run.status = "completed";
    run.conclusion = conclusion;
    run.completedAt = run.repo.world.stamp();
    announceRun(run, actor, "completed");
  } else if (run.status !== "completed") {
    // A completed run can't be reopened: only a new run, or another conclusion, withdraws its verdict.
    run.status = fields.status ?? run.status;
  }
}

/** A request to run again reaches only the App that made the run, and changes nothing by itself. */
export function rerequest(run: CheckRun, actor: Account, wholeSuite: boolean): void {
  const { repo } = run;
  repo.requireRole(actor, "write");
  if (run.author !== repo.world.bot) return;
  if (!wholeSuite) announceRun(run, actor, "rerequested");
  else
    announce(repo, actor, "check_suite", () => ({
      action: "rerequested",
      check_suite: checkSuiteJson(run),
    }));
}

import { z } from "zod";
import { createCheck, updateCheck } from "../acts/checks.ts";
import { found } from "../errors.ts";
import type { CheckRun } from "../model/repo.ts";
import { conclusions } from "../model/values.ts";
import { latestRuns } from "../rules.ts";
import { checkRunJson } from "../shapes/commits.ts";
import type { Exchange, Handlers } from "./exchange.ts";

const longText = z.string().refine((text) => Buffer.byteLength(text) <= 65_535, "Only 65535 bytes are allowed");

const annotation = z.object({
  path: z.string(),
  start_line: z.int(),
  end_line: z.int(),
  annotation_level: z.enum(["notice", "warning", "failure"]),
  message: longText,
  title: z.string().max(255).optional(),
});

const output = z.object({
  title: z.string(),
  summary: longText,
  text: longText.optional(),
  annotations: z.array(annotation).max(50).optional(),
});

const update = z
  .object({
    name: z.string(),
    status: z.enum(["queued", "in_progress", "completed"]),
    conclusion: z.enum(conclusions),
    external_id: z.string(),
    details_url: z.string(),
    output: output.partial({ title: true }),
  })
  .partial();

const creation = update.extend({ name: z.string().min(1), head_sha: z.string(), output: output.optional() });

function runIn(call: Exchange): CheckRun {
  return found(call.repo.checkRuns.get(call.id("check_run_id")));
}

export const checkHandlers: Handlers = {
  "checks/create": (call) => {
    const fields = call.body(creation);
    return call.created(checkRunJson(createCheck(call.repo, call.actor, fields.head_sha, fields.name, fields)));
  },

  "checks/get": (call) => checkRunJson(runIn(call)),

  "checks/update": (call) => {
    updateCheck(runIn(call), call.actor, call.body(update));
    return checkRunJson(runIn(call));
  },

  "checks/list-for-ref": (call) => {
    const { repo } = call;
    const { sha } = found(repo.resolve(call.param("ref")), `No commit found for SHA: ${call.param("ref")}`, 422);
    const all = call.listed(repo.checkRunsBySha.get(sha) ?? []);
    const runs = (call.query("filter") === "all" ? all : latestRuns(all))
      .filter(
        (run) =>
          call.allows("check_name", run.name) &&
          call.allows("app_id", String(run.author.app?.id)) &&
          call.allows("status", run.status),
      )
      .sort((a, b) => b.id - a.id);
    return { total_count: runs.length, check_runs: call.page(runs).map(checkRunJson) };
  },
};

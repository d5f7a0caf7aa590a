import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { root, scratch, start } from "../cli/run.ts";

export const metadata = parse(readFileSync(join(root, "action.yml"), "utf8"));

export function pullEvent(pull) {
  return { sha: pull.headSha, event: { pull_request: { number: pull.number, head: { sha: pull.headSha } } } };
}

/** Runs the entry point as a runner does, far from any node_modules. The default is a push to main. */
export async function runAction(team, inputs = {}, { repo = team.hub, sha = repo.head(), ref, event = {} } = {}) {
  const folder = scratch();
  const [entry, eventFile, outputs, summary] = ["index.mjs", "event", "outputs", "summary"].map((name) =>
    join(folder, name),
  );
  copyFileSync(join(root, metadata.runs.main), entry);
  writeFileSync(eventFile, JSON.stringify(event));
  const given = { "app-id": team.sandbox.app.appId, token: repo.workflowToken(), wait: 0, ...inputs };
  const env = {
    GITHUB_API_URL: team.sandbox.url,
    GITHUB_REPOSITORY: repo.fullName,
    GITHUB_SHA: sha,
    GITHUB_REF: ref ?? "refs/heads/main",
    GITHUB_EVENT_PATH: eventFile,
    GITHUB_OUTPUT: outputs,
    GITHUB_STEP_SUMMARY: summary,
  };
  for (const [name, input] of Object.entries(metadata.inputs)) {
    env[`INPUT_${name.toUpperCase()}`] = `${given[name] ?? input.default ?? ""}`;
  }
  const { code, stdout, stderr } = await start(entry, [], env, folder).ended;
  const lines = readFileSync(outputs, "utf8").trimEnd().split("\n");
  return {
    code,
    log: stdout + stderr,
    outputs: Object.fromEntries(lines.map((line) => line.split(/=(.*)/s, 2))),
    summary: readFileSync(summary, "utf8"),
  };
}

/** Takes a task through all four stages and merges it. */
export async function finish(team, options = {}) {
  const task = await team.begin(options);
  await team.reach(task, "done");
  await team.lead.merge(task.pull);
  return { ...task, merge: task.pull.merge.sha };
}

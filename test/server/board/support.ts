import { execFile } from "node:child_process";
import { resolve } from "node:path";
import { newBoardLink } from "../../../src/server/board/link.ts";
import { dispatchText } from "../../support/team.ts";

/** Runs the built command beside the team's server. */
export function paidan(env, ...words) {
  const options = { env: { PATH: process.env.PATH, ...env } };
  return new Promise((done) => {
    execFile(process.execPath, [resolve("dist/cli/paidan.js"), ...words], options, (error, out, err) =>
      done({ code: error?.code ?? 0, out: out.trim(), err: err.trim() }),
    );
  });
}

export async function linkTo(team, hub = team.hub) {
  return (await newBoardLink(team.store, hub.id, team.service.url, team.clock.time)).link;
}

export function textOf(markup) {
  return markup
    .replace(/<[^>]*>/g, " ")
    .replace(/\s+/g, " ")
    .trim();
}

/** Follows a link as a browser would, keeping its cookie. */
export async function readerOf(link) {
  const entry = await fetch(link, { redirect: "manual" });
  const cookie = entry.headers.get("set-cookie").split(";")[0];
  const root = new URL(entry.headers.get("location"), link).href;
  const get = (path = "", init = {}) => fetch(root + path, { headers: { cookie }, ...init });
  const source = async (path) => (await get(path)).text();
  return { entry, cookie, root, get, source, text: async (path) => textOf(await source(path)) };
}

/** Opens a task with all three dispatches. `writer` owns A, so that `team.reach` can play it. */
export async function openTask(team, title, output, first = {}) {
  const plan = [
    dispatchText({ task: title, output, ...first }),
    dispatchText({ agent: "editor", task: "Tighten the prose", output }),
    dispatchText({ agent: "checker-1", task: "Check it against the outline", output: "无", signer: "deputy" }),
  ];
  return team.lead.openIssue(team.hub, { title, body: plan.join("\n\n") });
}

export async function taskAt(team, goal, title, output, first = {}) {
  const issue = await openTask(team, title, output, first);
  const branch = `task-${issue.number}`;
  await team.writer.comment(issue, "/ack");
  await team.writer.push(team.hub, branch, { [output]: "初稿" });
  const pull = await team.writer.openPull(team.hub, { head: branch, title, body: `任务: #${issue.number}` });
  await team.reach({ issue, pull }, goal === "merged" ? "done" : goal);
  if (goal === "merged") await team.lead.merge(pull);
  return { issue, pull, branch };
}

/** Has GitHub refuse the bot's comments for good, until the returned function is called. */
export function refuseComments(team, message = "Resource not accessible by integration") {
  return team.sandbox.intercept(({ method, path }) =>
    method === "POST" && path.endsWith("/comments") ? { status: 403, message } : undefined,
  );
}

/** A team in mid-flow, with something in every column. */
export async function busyDay(team) {
  const silent = await openTask(team, "Map of the harbour town", "notes/map.md", { agent: "spare" });
  for (const _ of ["sent again", "stalled"]) await team.pass(301_000);
  const merged = await taskAt(team, "merged", "Outline of part one", "outline.md");
  const done = await taskAt(team, "done", "第一章：雨夜", "chapters/01.md");
  const signing = await taskAt(team, "D-sign", "第二章：没有署名的信", "chapters/02.md");
  const auditing = await taskAt(team, "C-audit", "Chapter 1 in English", "en/01.md");
  const broken = await taskAt(team, "C-audit", "第三章：渡口", "chapters/03.md");
  await team.editor.push(team.hub, broken.branch, { "chapters/03.md": "改动" });
  const rejected = await taskAt(team, "B-refine", "Character sheets", "notes/people.md");
  await team.editor.comment(rejected.issue, "/ack");
  await team.editor.comment(rejected.issue, "/sign");
  await team.checker.comment(rejected.issue, "/reject to=B The postman's age contradicts chapter one.");
  await team.editor.comment(rejected.issue, "/ack");
  const refining = await taskAt(team, "B-refine", "第四章：旧账", "chapters/04.md");
  const drafting = await taskAt(team, "A-draft", "第五章：灯塔", "chapters/05.md");
  const thread = await team.writer.openIssue(team.hub, {
    title: "bifrostEnding",
    body: "Must the letter be explained?",
  });
  await team.lead.comment(thread, "Not yet. Readers want a new clue more than an answer.");
  return { silent, merged, done, signing, auditing, broken, rejected, refining, drafting, thread };
}

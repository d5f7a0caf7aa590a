import { execFile } from "node:child_process";
import { resolve } from "node:path";
import { newBoardLink, newSignInLink } from "../../../src/server/board/link.ts";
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

export async function signInLinkTo(team, agent = "lead", url = team.service.url) {
  return (await newSignInLink(team.store, team.hub.id, url, team.clock.time, agent)).link;
}

export function textOf(markup) {
  return markup
    .replace(/<[^>]*>/g, " ")
    .replace(/\s+/g, " ")
    .trim();
}

/** Follows a link as a browser would, keeping its cookie. */
export async function readerOf(link, init = {}) {
  const entry = await fetch(link, { redirect: "manual", ...init });
  const cookie = entry.headers.get("set-cookie").split(";")[0];
  const root = new URL(entry.headers.get("location"), link).href;
  const get = (path = "", init = {}) => fetch(root + path, { headers: { cookie }, ...init });
  const source = async (path) => (await get(path)).text();
  return { entry, cookie, root, get, source, text: async (path) => textOf(await source(path)) };
}

function unescaped(text) {
  const signs = { quot: '"', "#39": "'", lt: "<", gt: ">", amp: "&" };
  return text.replace(/&(quot|#39|lt|gt|amp);/g, (_, name) => signs[name]);
}

/** What each form of a page would send as it stands, by its act. */
export function formsIn(markup) {
  const fields = [
    /<input type="hidden" name="([^"]+)" value="([^"]*)"/g,
    /<textarea name="([^"]+)"[^>]*>\n([^<]*)/g,
    /<select name="([^"]+)"[^>]*>(?:(?!<\/select>).)*?<option value="([^"]*)" selected/gs,
  ];
  const forms = (markup.match(/<form method="post".*?<\/form>/gs) ?? []).map((form) =>
    Object.fromEntries(
      fields.flatMap((field) => [...form.matchAll(field)].map(([, name, value]) => [name, unescaped(value)])),
    ),
  );
  return Object.fromEntries(forms.map((form) => [form.act ?? "sign-out", form]));
}

/** A browser that has signed in. `send` posts a form, and `act` first opens the task's page for it. */
export async function personOf(team, agent = "lead") {
  const link = new URL(await signInLinkTo(team, agent));
  const reader = await readerOf(link.origin + link.pathname, { method: "POST", body: link.searchParams });
  const forms = async (path) => formsIn(await reader.source(path));
  async function send(path, fields, headers = {}) {
    const init = { method: "POST", body: new URLSearchParams(fields), redirect: "manual" };
    const response = await reader.get(path, { ...init, headers: { cookie: reader.cookie, ...headers } });
    const source = await response.text();
    await team.settle();
    return { status: response.status, location: response.headers.get("location"), source, text: textOf(source) };
  }
  async function act({ number }, name, typed = {}) {
    await team.pass(1000);
    const form = (await forms(`/tasks/${number}`))[name];
    if (!form) throw new Error(`The page of task ${number} does not offer ${name}.`);
    return send(`/tasks/${number}`, { ...form, ...typed });
  }
  return { ...reader, forms, send, act };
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

/** Stores copies of a task, under the numbers from `first`, and a failure for each. */
export async function copies(team, task, first, count) {
  await team.store.transaction(async (store) => {
    const state = store.state(team.hub.id);
    for (let number = first; number < first + count; number++) {
      const at = team.clock.time + number;
      await state.save({ kind: "task", key: `${number}`, document: { ...task, number, title: `Copy ${number}.` } }, at);
      const what = { cause: { code: "unpassed-merge" }, remedy: { code: "stalled" } };
      const failure = { ...what, id: `${number}`, at, kind: "bypass", agent: "lead", task: number };
      await state.save({ kind: "failure", key: failure.id, document: failure }, at);
    }
  });
}

import { workLimits } from "../../api/basics.ts";
import type { Job } from "../../api/work.ts";
import { clientFor, type Runtime } from "../../engine/runtime.ts";
import type { RepoClient } from "../../github/client/client.ts";
import { readCloneUrl } from "../../github/read/fetch-access.ts";
import { sameName } from "../../protocol/identity/roster.ts";
import { cleanPattern, matcher } from "../../protocol/model/paths.ts";
import { stageIndex, stageNames } from "../../protocol/model/stages.ts";
import type { Task } from "../../protocol/model/task.ts";
import { textFormatter } from "../../render/formatter.ts";
import { redChecksText } from "../../render/waits.ts";
import { decodeText } from "../../text/decode.ts";
import { redact } from "../../text/secrets.ts";
import type { Caller } from "../api/caller.ts";
import { taskItem } from "../api/inbox.ts";
import type { IssueTexts } from "../api/issue-texts.ts";
import { discussionItem } from "../api/session-views.ts";
import { taskView } from "../api/task-views.ts";
import { workRefused } from "./errors.ts";
import { FileReader } from "./file-reader.ts";
import { readHead } from "./head.ts";
import { inputsOf } from "./inputs.ts";
import { type FoundJob, findJobs } from "./jobs.ts";
import { lessonsFor, reworksOf } from "./memory.ts";
import { spentBy } from "./runs.ts";

const reviewCommentsGiven = 30;

async function policyOf(runtime: Runtime, { workspace, roster }: Caller): Promise<Pick<Job, "policy" | "omitted">> {
  if (!roster.policy?.length) return { policy: [], omitted: [] };
  const reader = new FileReader(runtime, textFormatter(workspace), workLimits.policy);
  const hub = await clientFor(runtime, workspace.hub.id);
  const commit = await runtime.git.tip(hub, hub.address.defaultBranch);
  // Work that is done without its policy would only be sent back.
  if (commit === undefined) throw new Error(`GitHub does not show the default branch of ${hub.address.name}.`);
  const [policy, seen] = [[] as Job["policy"], new Set<string>()];
  for (const typed of roster.policy) {
    const isNamed = matcher([cleanPattern(typed.replace(/^\//, "")) ?? "."]);
    let matches = 0;
    const files = await reader.read(hub, commit, (path) => isNamed(path) && ++matches > 0 && !seen.has(path));
    if (matches === 0) reader.omit(typed, "missing");
    for (const { path, content } of files) {
      seen.add(path);
      const text = decodeText(Buffer.from(content, "base64"));
      if (text === undefined) reader.omit(path, "not-text");
      else policy.push({ path, text });
    }
  }
  return { policy, omitted: reader.omitted };
}

/** A review that asks for changes often says what is wrong only in its comments on the diff. */
async function reviewComments(repo: RepoClient, { setback, pull }: Task): Promise<string[]> {
  const login = setback?.by.login;
  if (setback?.kind !== "rejected" || login === undefined || pull === undefined) return [];
  const comments = await repo.read((rest, where) =>
    rest.pulls.listReviewComments({ ...where, pull_number: pull, sort: "created", direction: "desc", per_page: 100 }),
  );
  const own = comments.filter(({ user }) => sameName(user?.login, login)).slice(0, reviewCommentsGiven);
  const texts = own.toReversed().map(({ path, line, body }) => `${path}${line ? `:${line}` : ""}: ${body}`);
  return Promise.all(texts.map(async (text) => (await redact(text)).slice(0, 2000)));
}

type Common = "id" | "kind" | "agent" | "hub" | "language" | "policy" | "spent";

async function ofTask(
  runtime: Runtime,
  caller: Caller,
  texts: IssueTexts,
  job: FoundJob & { task: Task },
): Promise<Omit<Job, Common>> {
  const { task, kind } = job;
  const repo = await clientFor(runtime, task.repo ?? 0);
  const [head, cloneUrl, text, comments, view] = await Promise.all([
    readHead(runtime, caller, repo, task),
    readCloneUrl(repo),
    texts.read(caller, task),
    reviewComments(repo, task),
    taskView(caller, task),
  ]);
  if (!view.next) throw workRefused(caller, { code: "job-over" });
  const format = textFormatter(caller.workspace);
  const reader = new FileReader(runtime, format, workLimits.inputs);
  // A reviewer judges the work against all that its writers were given.
  const stages = kind === "write" ? [task.current] : stageNames.slice(0, stageIndex(task.current) + 1);
  const inputs = await inputsOf({ runtime, caller, task, head, reader }, stages);
  const { commit, ref, base, baseCommit, branch } = head;
  const { outputs = [], anyPath = false } = task.stages[task.current].dispatch ?? {};
  const { setback, gate } = view;
  const reasons = (gate?.reasons ?? []).map(({ message, next }) => format.sentences(message, next));
  const red = task.redChecks
    ? [format.say("检查未通过：", "Checks failed: ") + redChecksText(task.redChecks, format)]
    : [];
  return {
    item: { ...(await taskItem(caller, task, view, view.next)), text },
    text,
    checkout: { repository: repo.address.name, cloneUrl, commit, ref, base, baseCommit, branch },
    outputs,
    anyPath,
    inputs,
    earlierOrders: view.stages.flatMap(({ stage, dispatch }) => {
      if (!dispatch || stageIndex(stage) >= stageIndex(task.current)) return [];
      return { stage, owner: dispatch.owner, order: dispatch.task, outputs: dispatch.outputs, expect: dispatch.expect };
    }),
    feedback: [...(setback?.reason ? [`${setback.by}: ${setback.reason}`] : []), ...comments, ...red, ...reasons],
    findings: task.findings ?? [],
    lessons: await lessonsFor(caller, task),
    omitted: reader.omitted,
    reworks: await reworksOf(caller, task),
  };
}

async function ofDiscussion(caller: Caller, job: Extract<FoundJob, { session: unknown }>): Promise<Omit<Job, Common>> {
  const item = discussionItem(caller, job.session);
  if (!item) throw workRefused(caller, { code: "job-over" });
  const none = { outputs: [], inputs: [], feedback: [], findings: [], lessons: [], omitted: [] };
  return { ...none, item, text: "", anyPath: false, reworks: 0 };
}

/** All that a runner needs to start the job. */
export async function materialsOf(runtime: Runtime, caller: Caller, texts: IssueTexts, id: string): Promise<Job> {
  const job = (await findJobs(caller, [id])).get(id);
  if (!job) throw workRefused(caller, { code: "job-over" });
  const [{ policy, omitted }, own] = await Promise.all([
    policyOf(runtime, caller),
    "task" in job ? ofTask(runtime, caller, texts, job) : ofDiscussion(caller, job),
  ]);
  return {
    id,
    kind: job.kind,
    agent: caller.agent.id,
    hub: caller.workspace.hub.name,
    language: caller.roster.language,
    ...own,
    policy,
    omitted: [...omitted, ...own.omitted],
    spent: await spentBy(caller, "task" in job ? job.task.number : undefined, runtime.now()),
  };
}

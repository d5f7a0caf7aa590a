import { randomUUID } from "node:crypto";
import type { Hono } from "hono";
import { workLimits } from "../../api/basics.ts";
import type { Receipt } from "../../api/outputs.ts";
import * as work from "../../api/work.ts";
import { clientFor, type Runtime } from "../../engine/runtime.ts";
import { Blocked, hasStatus, Postponed } from "../../github/client/errors.ts";
import { makeReadToken, readCloneUrl } from "../../github/read/fetch-access.ts";
import { LostRace } from "../../github/write/commits.ts";
import { repoNamed } from "../../protocol/model/workspace.ts";
import { redact } from "../../text/secrets.ts";
import { bodyOf, type Env, issueIn, type RouteContext } from "../api/context.ts";
import { ApiError, parsed, refused } from "../api/errors.ts";
import type { IssueTexts } from "../api/issue-texts.ts";
import type { LongPolls } from "../api/long-poll.ts";
import { cleaned } from "../api/requests.ts";
import { taskView } from "../api/task-views.ts";
import { inboxKeyFor } from "../api/writes.ts";
import { submitAct, type WorkRequest } from "./acts.ts";
import { claim, heartbeat, release } from "./claims.ts";
import { deliver } from "./deliver.ts";
import { notYet, taskNumbered, workRefused } from "./errors.ts";
import { materialsOf } from "./materials.ts";
import { reportRun } from "./runs.ts";

// Base64 takes four bytes for three, and the paths need room too.
const deliveryBodyBytes = Math.ceil(workLimits.bytes * 1.4) + workLimits.files * workLimits.pathCharacters;
const accepted = { status: "accepted" } as const;

/** Says whether trying again can help. */
async function explained(error: unknown, { runtime, caller }: WorkRequest): Promise<never> {
  if (error instanceof ApiError) throw error;
  if (error instanceof Postponed) throw notYet(error.message, (error.until - runtime.now()) / 1000);
  if (error instanceof LostRace) throw notYet("GitHub's answers have yet to agree on the branch.");
  // Something new can answer 404 for a moment, so that is no refusal.
  if (!(error instanceof Blocked || hasStatus(error, 403, 409, 413, 422))) throw error;
  throw workRefused(caller, { code: "github-refused", detail: await redact((error as Error).message) });
}

/** Runs the work for one key after the work before it. */
function inTurns(): <Result>(key: string, work: () => Promise<Result>) => Promise<Result> {
  const latest = new Map<string, Promise<unknown>>();
  return (key, run) => {
    const turn = (latest.get(key) ?? Promise.resolve()).then(run, run);
    latest.set(key, turn);
    return turn.finally(() => latest.get(key) === turn && latest.delete(key));
  };
}

export function addWorkRoutes(api: Hono<Env>, runtime: Runtime, waiting: LongPolls, texts: IssueTexts): void {
  function route(
    method: "get" | "post",
    path: string,
    answer: (request: WorkRequest, c: RouteContext) => Promise<object>,
  ): void {
    api[method](path, async (c) => {
      const { caller } = c.var;
      if (!caller.work) throw workRefused(caller, { code: "not-a-work-token" });
      // A runner may use one key for the delivery, the report and the hand-in of a job.
      const key = `${inboxKeyFor(caller, c.req.header("idempotency-key") ?? randomUUID())}:${path.split("/").at(-1)}`;
      const request = { runtime, waiting, caller, key, signal: c.req.raw.signal };
      return c.json(await answer(request, c).catch((error) => explained(error, request)));
    });
  }
  const jobIn = (c: RouteContext): string => parsed(work.jobId, c.req.param("job"));
  const runnerIn = async (c: RouteContext): Promise<string> => parsed(work.claimInput, await bodyOf(c)).runner;
  const inTurn = inTurns();

  route("get", "/jobs/:job", ({ caller }, c) => materialsOf(runtime, caller, texts, jobIn(c)));
  route("post", "/jobs/:job/claim", async ({ caller }, c) => claim(caller, jobIn(c), await runnerIn(c), runtime.now()));
  route("post", "/jobs/:job/release", async ({ caller }, c) => {
    await release(caller, jobIn(c), await runnerIn(c), runtime.now());
    return accepted;
  });
  route("post", "/heartbeat", async ({ caller }, c) =>
    heartbeat(caller, parsed(work.heartbeatInput, await bodyOf(c)), runtime.now()),
  );
  route("post", "/fetch", async ({ caller }, c): Promise<work.FetchAccess> => {
    const { repository } = parsed(work.fetchInput, await bodyOf(c));
    const named = repoNamed(caller.workspace, repository.trim());
    if (!named) throw refused({ code: "unknown-repository", repository: await redact(repository) }, caller);
    const repo = await clientFor(runtime, named.id);
    const [cloneUrl, token] = await Promise.all([readCloneUrl(repo), makeReadToken(repo)]);
    return { cloneUrl, ...token };
  });
  route("post", "/tasks/:issue/deliver", async (request, c) => {
    const tooLarge = workRefused(request.caller, {
      code: "delivery-too-large",
      what: "bytes",
      limit: workLimits.bytes,
    });
    const [issue, body] = [issueIn(c), await bodyOf(c, deliveryBodyBytes, tooLarge.error)];
    const input = parsed(work.deliveryInput, body);
    return inTurn(`${request.caller.state.workspace}#${issue}`, () => deliver(request, issue, input));
  });
  route("post", "/runs", async (request, c) =>
    reportRun(request, await cleaned(parsed(work.runInput, await bodyOf(c)))),
  );
  route("post", "/tasks/:issue/give-up", async (request, c): Promise<Receipt> => {
    const { until, ...input } = await cleaned(parsed(work.giveUpInput, await bodyOf(c)));
    const { number } = await taskNumbered(request.caller, issueIn(c));
    await submitAct(request, number, { kind: "give-up", ...input, until: until ? Date.parse(until) : undefined });
    const caller = { ...request.caller, state: runtime.store.state(request.caller.state.workspace) };
    return { ...accepted, task: await taskView(caller, await taskNumbered(caller, number)) };
  });
  route("post", "/pause", async (request, c) => {
    const { reason, until } = await cleaned(parsed(work.pauseInput, await bodyOf(c)));
    await submitAct(request, 0, { kind: "pause", reason, until: until ? Date.parse(until) : undefined });
    return accepted;
  });
  route("post", "/resume", async (request, c) => {
    parsed(work.emptyInput, await bodyOf(c));
    await submitAct(request, 0, { kind: "resume" });
    return accepted;
  });
}

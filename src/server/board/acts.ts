import { z } from "zod";
import { fieldLimits } from "../../api/inputs.ts";
import type { Request } from "../../protocol/model/requests.ts";
import type { Seen } from "../../protocol/model/seen.ts";
import { stageNamed } from "../../protocol/model/stages.ts";
import type { Task } from "../../protocol/model/task.ts";
import { stageSchema } from "../../protocol/model/values.ts";
import { knownOf } from "../../render/dispatch-template.ts";
import { splitLines } from "../../text/normalize.ts";
import { ApiError } from "../api/errors.ts";
import type { LongPolls } from "../api/long-poll.ts";
import { type Asked, commandIn } from "../api/requests.ts";
import { submit } from "../api/writes.ts";
import { callerOf, type Refused } from "./forms.ts";
import { contextOf, type SignedInRequest } from "./page-request.ts";

const seenSchema = z.object({
  stage: stageSchema,
  attempt: z.coerce.number(),
  commit: z.string(),
  base: z.string(),
  staleAt: z.coerce.number(),
  details: z.string(),
}) satisfies z.ZodType<Seen>;

function asked(...requests: Request[]): Asked {
  return { requests, problems: [] };
}

/** What the form has no field for, and a list that was left as it stood, stay as they were ordered. */
async function dispatchIn(request: SignedInRequest, task: Task, form: URLSearchParams): Promise<Asked> {
  const stage = stageNamed(form.get("for") ?? "") ?? task.current;
  const offered = knownOf(await contextOf(request, task), stage);
  const text = (name: string): string => form.get(name)?.trim() ?? "";
  const list = (name: string): string[] => splitLines(text(name)).filter((line) => line.trim() !== "");
  const fields = { agent: text("agent"), signer: text("signer"), task: text("task"), expect: text("expect") };
  const lists = { inputs: list("inputs"), outputs: list("outputs") };
  const read = await commandIn("dispatch", { ...fields, ...lists, stage }, request.signedIn.roster);
  const untouched = (["inputs", "outputs"] as const)
    .filter((name) => lists[name].join("\n") === offered[name]?.join("\n"))
    .map((name) => [name, offered[name]]);
  const backup = offered.backup === fields.agent ? undefined : offered.backup;
  const kept = { after: offered.after, backup, ...Object.fromEntries(untouched) };
  return { ...read, requests: read.requests.map((typed) => ({ ...typed, ...kept })) };
}

async function askedIn(
  request: SignedInRequest,
  task: Task,
  form: URLSearchParams,
  seen: Seen,
): Promise<Asked | undefined> {
  const [reason, to] = [form.get("reason")?.trim() || undefined, form.get("to") || undefined];
  const [{ stage, commit }, { roster }] = [seen, request.signedIn];
  switch (form.get("act")) {
    case "sign":
      return asked({ kind: "sign", stage, commit }, { kind: "lock", stage });
    case "accept":
      return asked({ kind: "sign" });
    case "withdraw":
      return asked({ kind: "withdraw" });
    case "reject":
      return commandIn("reject", { reason: reason ?? "", to }, roster);
    case "unlock":
      return commandIn("unlock", { reason, stage: to }, roster);
    case "cancel":
      return commandIn("cancel", { reason }, roster);
    case "dispatch":
      return dispatchIn(request, task, form);
    default:
      return undefined;
  }
}

/** What a person can get wrong in a form, in words for a person. */
function faultIn({ say }: SignedInRequest, form: URLSearchParams): string | undefined {
  const [name, most] = [form.get("act"), fieldLimits.field];
  const isBlank = (field: string): boolean => !form.get(field)?.trim();
  // The rules would let it stand as an objection, which is for a speaker who can't be asked at once.
  if (name === "reject" && isBlank("reason")) return say("打回要写明原因。", "A rejection needs a reason.");
  if (name === "dispatch" && ["agent", "signer", "task"].some(isBlank))
    return say("派单要有执行人、签字人和任务。", "A dispatch needs an owner, a signer and a task.");
  if (["reason", "task", "expect", "inputs", "outputs"].some((field) => (form.get(field) ?? "").length > most))
    return say(`每一栏最多 ${most} 个字符。`, `A field takes at most ${most} characters.`);
  return undefined;
}

/** Does what a form of a task's page asks, by the same rules as the API. `pending`: it is stored, and not yet decided. */
export async function act(
  request: SignedInRequest,
  waiting: LongPolls,
  task: Task,
  form: URLSearchParams,
  signal: AbortSignal,
): Promise<"accepted" | "pending" | Refused> {
  const { say, runtime } = request;
  const tryAgain = say("请在下面重试。", "Try again below.");
  const seen = seenSchema.safeParse(Object.fromEntries(form)).data;
  const key = form.get("key");
  const fault = faultIn(request, form);
  if (fault) return { form, status: 400, cause: fault, next: tryAgain };
  try {
    const what = seen && key && (await askedIn(request, task, form, seen));
    if (!what) return { form, status: 400, cause: say("表单不完整。", "The form was incomplete."), next: tryAgain };
    const submission = { ...what, about: task.number, key: `board:${key}`, seen, signal };
    return (await submit(runtime, waiting, callerOf(request), submission)).status;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const { code, message, next } = error.error;
    if (code === "stale-act") {
      const cause = say(
        "你打开页面之后，任务有了变化：工序、执行轮次、派单、提交、目标分支、输入、异议或文件占用。",
        "The task changed after you opened the page: its stage, attempt, dispatch, commit or base, an input, an objection or a held path.",
      );
      return {
        form,
        status: 409,
        cause,
        next: say("下面是现在的样子，请再看一遍。", "Look again: this is how it stands now."),
      };
    }
    if (code === "key-reused")
      return {
        form,
        status: 409,
        cause: say("这张表单已经提交过了。", "That form had already been sent."),
        next: tryAgain,
      };
    if (error.status === 400)
      return { form, status: 400, cause: say(`有一栏填得不对：${message}`, message), next: tryAgain };
    // The API's advice ends in a command for a terminal, where the page has its form.
    const advice = next?.replace(/^paidan .*/ms, "").trim();
    return { form, status: 422, cause: message, next: advice || tryAgain };
  }
}

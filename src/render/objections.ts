import { sameName } from "../protocol/identity/roster.ts";
import type { RequestOf } from "../protocol/model/requests.ts";
import { type StageName, stageIndex, stageNamed } from "../protocol/model/stages.ts";
import type { Objection } from "../protocol/model/task.ts";
import { fenced } from "../text/markdown.ts";
import { commandFor, usesCommandLine } from "./commands.ts";
import type { RenderContext } from "./context.ts";
import { maxFilledLength } from "./dispatch-template.ts";
import type { Formatter } from "./formatter.ts";

/** A near miss's text is all that followed `/reject`, so it may hold a `to=` and an `as` around the reason. */
function partsOf({ by, why, text }: Objection): { to?: StageName; reason: string } {
  if (why !== "near-miss" && why !== "misplaced-command") return { reason: text.trim() };
  const [flag = "", stage = ""] =
    /^(?:-{1,2}to[ =]+|to ?[=:] ?|to (?=[\w-]+ ?[:：]))([\w-]+)[\s:：]*/i.exec(text) ?? [];
  const to = stageNamed(stage);
  const reason = text
    .slice(to ? flag.length : 0)
    .replace(/(?:^| )as (\S+)$/m, (whole, name) => (sameName(name, by.agent) ? "" : whole))
    .replace(/^@reason ?[=:]/i, "");
  return { to, reason: reason.trim() };
}

export function objectionSentence(objection: Objection, { say, text }: Formatter): string {
  const who = text(objection.by.agent);
  const words = text(partsOf(objection).reason) || say("没有读到原因", "no reason could be read");
  return say(`${who} 提出异议：${words}`, `${who} objects: ${words}`);
}

/** The rejection that this agent's objection seems to have meant. A reason too long to hand back whole is left blank. */
export function rejectionMeant(
  { task }: RenderContext,
  agent: string | undefined,
  { why }: Formatter,
): RequestOf<"reject"> {
  const objection = task?.objections?.find(({ by }) => sameName(by.agent, agent));
  const { to, reason = "" } = objection ? partsOf(objection) : {};
  const canGoTo = task && to && stageIndex(to) <= stageIndex(task.current);
  const isWhole = reason !== "" && reason.length <= maxFilledLength;
  return { kind: "reject", to: canGoTo ? to : undefined, reason: isWhole ? reason : why };
}

/** A controller that steps in has no objection of its own, and is given the oldest. */
export function rejectionFor(context: RenderContext, agent: string | undefined, format: Formatter): string {
  const objections = context.task?.objections ?? [];
  const { by } = objections.find((each) => sameName(each.by.agent, agent)) ?? objections[0] ?? {};
  const rejection = commandFor(context, agent, rejectionMeant(context, by?.agent, format));
  if (!by || sameName(by.agent, agent)) return rejection;
  // Only its author's rejection ends an objection.
  return [rejection, commandFor(context, agent, { kind: "withdraw" })].join(
    usesCommandLine(context, agent) ? " && " : "\n",
  );
}

/** The two ways to settle an objection. */
export function waysToClarify(
  context: RenderContext,
  agent: string | undefined,
  format: Formatter,
  rejection?: string,
): string[] {
  return [
    format.say("要打回，请发：", "To send the work back:"),
    fenced(rejection ?? rejectionFor(context, agent, format)),
    format.say("不打回，就撤回异议：", "To let it go on, withdraw the objection:"),
    fenced(commandFor(context, agent, { kind: "withdraw" })),
  ];
}

export function standstillSentence({ say }: Formatter): string {
  return say(
    "异议了结之前，任务不会前进，检查也不会通过。",
    "Until it is settled, nothing advances and the check does not pass.",
  );
}

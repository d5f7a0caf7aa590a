import { sameName } from "../protocol/roster.ts";
import type { Objection } from "../protocol/task.ts";
import { commandFor } from "./commands.ts";
import type { Pen } from "./pen.ts";
import { maxFilledLength } from "./template.ts";
import { fenced } from "./text.ts";
import type { Scene } from "./view.ts";

export function objectionSentence({ by, text: reason }: Pick<Objection, "by" | "text">, { say, text }: Pen): string {
  const who = text(by.agent);
  const words = text(reason) || say("未说明原因", "no reason given");
  return say(`${who} 提出异议：${words}`, `${who} objects: ${words}`);
}

/** The reason in the agent's own objection, if it can be handed back whole. */
export function reasonRead({ task }: Scene, agent: string | undefined): string | undefined {
  const read = task?.objections?.find(({ by }) => sameName(by.agent, agent))?.text.trim();
  return read && read.length <= maxFilledLength ? read : undefined;
}

/** The rejection that the agent's objection seems to have meant. A controller that steps in is given the oldest. */
export function rejectionFor(scene: Scene, agent: string | undefined, { say }: Pen): string {
  const objections = scene.task?.objections ?? [];
  const { by } = objections.find((each) => sameName(each.by.agent, agent)) ?? objections[0] ?? {};
  return commandFor(scene, agent, { kind: "reject", reason: reasonRead(scene, by?.agent) ?? say("<原因>", "<why>") });
}

/** The two ways to settle an objection. */
export function waysToClarify(scene: Scene, agent: string | undefined, pen: Pen, rejection?: string): string[] {
  return [
    pen.say("要打回，请发：", "To send the work back:"),
    fenced(rejection ?? rejectionFor(scene, agent, pen)),
    pen.say("不打回，就撤回异议：", "To let it go on, withdraw the objection:"),
    fenced(commandFor(scene, agent, { kind: "withdraw" })),
  ];
}

export function standstillSentence({ say }: Pen): string {
  return say(
    "异议了结之前，任务不会前进，检查也不会通过。",
    "Until it is settled, nothing advances and the check does not pass.",
  );
}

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

/** The agent's own objection or, for a controller that steps in, the oldest. */
export function objectionFor({ task }: Scene, agent: string | undefined): Objection | undefined {
  return task?.objections?.find(({ by }) => sameName(by.agent, agent)) ?? task?.objections?.[0];
}

/** The rejection that an objection seems to have meant. */
export function rejectionFor(scene: Scene, agent: string | undefined, { say }: Pen): string {
  const read = objectionFor(scene, agent)?.text.trim() ?? "";
  const reason = read && read.length <= maxFilledLength ? read : say("<原因>", "<why>");
  return commandFor(scene, agent, { kind: "reject", reason });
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

import { placesCounted, placesKeptCurrent } from "../protocol/flows/queues.ts";
import { awaitsChecks, checksOfHandIn, queuedOf, type Task } from "../protocol/model/task.ts";
import type { RedCheck } from "../protocol/model/values.ts";
import type { TaskContext } from "./context.ts";
import type { Formatter } from "./formatter.ts";

// What a stage waits for, other than its inputs.

export function queueSentence({ task, place }: TaskContext, { say, list, code }: Formatter): string | undefined {
  const queued = queuedOf(task);
  if (!queued) return undefined;
  const [agents, status] = [list(queued.agents), code("/status")];
  const [zh, en] = place
    ? [`第 ${place} 位`, `place ${place}`]
    : [`前 ${placesCounted} 位之后`, `behind the first ${placesCounted}`];
  return place && place <= placesKeptCurrent
    ? say(`在等 ${agents} 空出来，排在${zh}。`, `Queued for ${agents}: ${en}.`)
    : say(
        `在等 ${agents} 空出来，排在${zh}；最新位置可用 ${status} 查看。`,
        `Queued for ${agents}: ${en}. ${status} tells how far it has moved up.`,
      );
}

export function awaitedChecksSentence(task: Task, { say, list }: Formatter): string | undefined {
  const checks = list(checksOfHandIn(task));
  return awaitsChecks(task) ? say(`在等检查结束：${checks}`, `Waiting for the checks: ${checks}`) : undefined;
}

export function redChecksText(checks: RedCheck[], format: Formatter): string {
  const texts = checks.map(({ name, title, url }) => {
    // Whoever posts a check chooses its address.
    const address = url && URL.canParse(url) && /^https?:/i.test(url) ? new URL(url).href : undefined;
    const link =
      address &&
      format.link(
        format.say("详情", "details"),
        address.replace(/[()|\\`]/g, (sign) => `%${sign.charCodeAt(0).toString(16)}`),
      );
    return [format.code(name), title && format.text(title, 200), link && `(${link})`].filter(Boolean).join(" ");
  });
  return format.list(texts, (written) => written);
}

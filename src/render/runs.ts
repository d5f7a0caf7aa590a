import type { Spending } from "../protocol/model/runner-events.ts";
import type { Say } from "../text/markdown.ts";
import type { Formatter } from "./formatter.ts";

function durationText(seconds: number, say: Say): string {
  const whole = Math.round(seconds);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  if (whole < 60) return say(`${whole} 秒`, `${whole} s`);
  return hours > 0
    ? say(`${hours} 小时 ${minutes} 分`, `${hours} h ${minutes} min`)
    : say(`${minutes} 分 ${whole % 60} 秒`, `${minutes} min ${whole % 60} s`);
}

/** Tokens and cost are left out where no run reported them. */
export function usageParts(usage: { seconds: number; tokens?: number; usd?: number }, say: Say): string[] {
  const { seconds, tokens = 0, usd = 0 } = usage;
  const [count, cost] = [Math.round(tokens).toLocaleString("en"), usd.toFixed(usd < 0.01 ? 4 : 2)];
  return [
    durationText(seconds, say),
    ...(tokens > 0 ? [say(`${count} 词元`, `${count} tokens`)] : []),
    ...(usd > 0 ? [say(`${cost} 美元`, `${cost} USD`)] : []),
  ];
}

export function spendingText({ runs, ...usage }: Omit<Spending, "agent">, { say }: Formatter): string {
  const count = say(`${runs} 次运行`, runs === 1 ? "1 run" : `${runs} runs`);
  return [count, ...usageParts(usage, say)].join(say("，", ", "));
}

export function spentSentence(spent: Spending[] | undefined, format: Formatter): string | undefined {
  if (!spent?.length) return undefined;
  const { say, text } = format;
  const each = spent.map((spending) => `${text(spending.agent, 100)} (${spendingText(spending, format)})`);
  const listed = format.list(each, (written) => written);
  return say(`各执行者自报的用量：${listed}。`, `Spent, as the runners report it: ${listed}.`);
}

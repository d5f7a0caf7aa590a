import type { Spending } from "../protocol/model/runner-events.ts";
import type { Formatter } from "./formatter.ts";

export function durationText(seconds: number): string {
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole}s`;
  const minutes = Math.floor(whole / 60);
  return minutes < 60 ? `${minutes}m ${whole % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

/** Tokens and cost are left out where no run reported them. */
export function spendingText({ runs, seconds, tokens, usd }: Omit<Spending, "agent">, { say }: Formatter): string {
  return [
    say(`${runs} 次运行`, runs === 1 ? "1 run" : `${runs} runs`),
    durationText(seconds),
    ...(tokens > 0 ? [`${Math.round(tokens).toLocaleString("en")} tokens`] : []),
    ...(usd > 0 ? [`${usd.toFixed(usd < 0.01 ? 4 : 2)} USD`] : []),
  ].join(say("，", ", "));
}

export function spentSentence(spent: Spending[] | undefined, format: Formatter): string | undefined {
  if (!spent?.length) return undefined;
  const { say, text } = format;
  const each = spent.map((spending) => `${text(spending.agent, 100)} (${spendingText(spending, format)})`);
  const listed = format.list(each, (written) => written);
  return say(`各执行者自报的用量：${listed}。`, `Spent, as the runners report it: ${listed}.`);
}

import { controllerOf, type Language } from "../protocol/identity/roster.ts";
import type { Spending } from "../protocol/model/runner-events.ts";
import type { Instant } from "../protocol/model/values.ts";
import type { Workspace } from "../protocol/model/workspace.ts";
import { byteLength, clipBytes, paragraphs } from "../text/markdown.ts";
import type { DigestView, NeedView } from "./digest-views.ts";
import { type Formatter, textFormatter } from "./formatter.ts";
import { needName } from "./needs.ts";
import { spendingText } from "./runs.ts";

/** Plain text in parts, so that its lists can be cut to the room that there is. */
export interface Report {
  language: Language;
  title: string;
  /** `count` may be more than the items that are kept. */
  sections: { heading?: string; items: string[]; count: number }[];
  footer?: string;
}

const maxTitle = 80;
const maxReason = 200;
/** For what stops the bot itself, where the reason also says what to do, and no task's page says it again. */
const maxAdvice = 300;

function section(heading: string | undefined, items: string[]): Report["sections"][number] {
  return { heading, items, count: items.length };
}

function ageText(ms: number, { say }: Formatter): string | undefined {
  const minutes = Math.floor(ms / 60_000);
  const [hours, days] = [Math.floor(minutes / 60), Math.floor(minutes / 1440)];
  if (minutes < 2) return undefined;
  if (hours < 2) return say(`（已等 ${minutes} 分钟）`, ` (for ${minutes} minutes)`);
  return days < 2
    ? say(`（已等 ${hours} 小时）`, ` (for ${hours} hours)`)
    : say(`（已等 ${days} 天）`, ` (for ${days} days)`);
}

function needItem({ kind, since, reference, title, reason, url }: NeedView, now: Instant, format: Formatter): string {
  const { say, text } = format;
  const subject = `${reference} ${text(title, maxTitle)}`.trim();
  const head = `${needName(kind, say)}${say("：", ": ")}${subject}${ageText(now - Date.parse(since), format) ?? ""}`;
  const room = kind === "parked" || kind === "unreachable" ? maxAdvice : maxReason;
  return [head, text(reason, room), url].filter(Boolean).join("\n  ");
}

function waitingText(count: number, { say }: Formatter): string {
  if (count === 0) return say("没有事等你处理", "Nothing needs you");
  return say(`${count} 件事等你处理`, count === 1 ? "1 thing needs you" : `${count} things need you`);
}

/** `earlier` more were told of before, and still wait. */
export function needsReport(hub: string, needs: NeedView[], language: Language, now: Instant, earlier = 0): Report {
  const format = textFormatter(language);
  const { say } = format;
  const items = needs.map((need) => needItem(need, now, format));
  const others = say(`此前通知过的还有 ${earlier} 件在等。`, `Still waiting from earlier messages: ${earlier}.`);
  return {
    language,
    title: `paidan ${hub}${say("：", ": ")}${waitingText(needs.length, format)}`,
    sections: [section(undefined, items), section(earlier > 0 ? others : undefined, [])],
  };
}

function spentSection(spent: Spending[], format: Formatter): Report["sections"][number] {
  const { say, text } = format;
  if (spent.length === 0) return section(say("用量：没有上报的运行", "Spent: no runs were reported"), []);
  const sum = (key: "runs" | "seconds" | "tokens" | "usd"): number => spent.reduce((all, each) => all + each[key], 0);
  const total = { runs: sum("runs"), seconds: sum("seconds"), tokens: sum("tokens"), usd: sum("usd") };
  const dearestFirst = [...spent].sort((a, b) => b.usd - a.usd || b.tokens - a.tokens || b.seconds - a.seconds);
  return section(
    say("用量（执行者自报）：", "Spent, as the runners report it: ") + spendingText(total, format),
    dearestFirst.map((each) => `${text(each.agent, maxTitle)}${say("：", ": ")}${spendingText(each, format)}`),
  );
}

export function digestReport(
  { hub, since, until, merged, failed, spent, needs }: DigestView,
  language: Language,
): Report {
  const format = textFormatter(language);
  const { say, text } = format;
  const start = `${since.slice(0, 10)} ${since.slice(11, 16)} UTC`;
  const failures = failed.map(({ task, agent, reason }) =>
    [task === undefined ? "" : `#${task} `, text(agent, maxTitle), say("：", ": "), text(reason, maxReason)].join(""),
  );
  return {
    language,
    title: say(`paidan ${hub}：${start} 以来的摘要`, `paidan ${hub}: digest since ${start}`),
    sections: [
      section(
        waitingText(needs.length, format),
        needs.map((need) => needItem(need, Date.parse(until), format)),
      ),
      section(
        say(`已合并：${merged.length}`, `Merged: ${merged.length}`),
        merged.map(({ task, title }) => `#${task} ${text(title, maxTitle)}`),
      ),
      section(say(`失败：${failed.length}`, `Failed: ${failed.length}`), failures),
      spentSection(spent, format),
    ],
  };
}

/** Each list shows its first `most` items, and says how many it leaves out. */
export function reportText({ language, title, sections, footer }: Report, most = Number.POSITIVE_INFINITY): string {
  const { more } = textFormatter(language);
  const lists = sections.map(({ heading, items, count }) => {
    const shown = items.slice(0, most).map((item) => `- ${item}`);
    return [heading, ...shown, more(count - shown.length)].filter(Boolean).join("\n");
  });
  return paragraphs(title, ...lists, footer);
}

/** Shortens the lists until the text fits, so that no heading, count or link is lost. */
export function reportWithin(report: Report, bytes: number): string {
  for (let most = Math.max(0, ...report.sections.map(({ items }) => items.length)); most > 0; most--) {
    const text = reportText(report, most);
    if (byteLength(text) <= bytes) return text;
  }
  return clipBytes(reportText(report, 0), bytes);
}

/** For the operator's terminal, with the way to act on it. */
export function inboxText(workspace: Workspace, needs: NeedView[], now: Instant): string {
  const { language, say, text } = textFormatter(workspace);
  const { hub, roster } = workspace;
  const command = roster && needs.length > 0 && `paidan board --repo ${hub.name} --as ${text(controllerOf(roster).id)}`;
  const footer = command ? say(`到看板上处理：${command}`, `To decide on the board: ${command}`) : undefined;
  return reportText({ ...needsReport(hub.name, needs, language, now), footer });
}

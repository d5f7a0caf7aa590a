import type { Instant } from "../protocol/model/values.ts";
import { languageOf, type Workspace } from "../protocol/model/workspace.ts";
import { digestReport, needsReport, type Report } from "../render/digest.ts";
import { boardAddress, type DigestView, type NeedView, type Sites } from "../render/digest-views.ts";
import { isoTime, sayIn } from "../text/markdown.ts";
import { redact } from "../text/secrets.ts";

/** What the outbox keeps. Each kind of receiver gets it in its own form. */
export interface Message {
  version: 1;
  type: "paidan.needs" | "paidan.digest" | "paidan.test";
  at: string;
  report: Report;
  /** The same facts for a program. */
  data: object;
}

const maxItemsInText = 20;
const maxItemsInData = 100;
const usersFields = ["title", "reason", "agent"];
/** paidan's own tokens, and one of GitHub's that was cut short with the sentence that held it. */
const tokenForm = /(?:sk-paidan-|(?:pd[bis]|gh[pousr]|github_pat|whsec)_)[\w+/=-]{12,}/g;

/** Users' text with no secret, and with nothing that a chat service reads as a mention or as a link with a label. */
export async function inert(text: string): Promise<string> {
  return (await redact(text))
    .replace(tokenForm, "[redacted]")
    .replaceAll("@", "＠")
    .replaceAll("<", "＜")
    .replaceAll(">", "＞")
    .replaceAll("](", "] (");
}

async function allInert<Item extends object>(items: Item[]): Promise<Item[]> {
  const cleaned: Item[] = [];
  for (const item of items) {
    const fields = Object.entries(item).filter(([key]) => usersFields.includes(key));
    const safe = await Promise.all(fields.map(async ([key, text]) => [key, await inert(text)]));
    cleaned.push({ ...item, ...Object.fromEntries(safe) });
  }
  return cleaned;
}

/** What a message is about, and when it is written. */
export interface Occasion {
  workspace: Workspace;
  sites: Sites;
  now: Instant;
}

function finished(report: Report, { workspace, sites }: Occasion): Report {
  const say = sayIn(report.language);
  const board = boardAddress(workspace, sites);
  return {
    ...report,
    sections: report.sections.map((section) => ({ ...section, items: section.items.slice(0, maxItemsInText) })),
    footer: board
      ? say(`看板：${board}`, `Board: ${board}`)
      : say("查看全部：paidan inbox", "To see all that waits: paidan inbox"),
  };
}

function listsData(lists: Record<string, object[]>): object {
  const entries = Object.entries(lists);
  return {
    counts: Object.fromEntries(entries.map(([name, items]) => [name, items.length])),
    ...Object.fromEntries(entries.map(([name, items]) => [name, items.slice(0, maxItemsInData)])),
  };
}

export async function needsMessage(occasion: Occasion, fresh: NeedView[], earlier: number): Promise<Message> {
  const { workspace, now } = occasion;
  const [hub, needs] = [workspace.hub.name, await allInert(fresh)];
  const report = finished(needsReport(hub, needs, languageOf(workspace), now, earlier), occasion);
  return {
    version: 1,
    type: "paidan.needs",
    at: isoTime(now),
    report,
    data: { hub, earlier, ...listsData({ needs }) },
  };
}

export async function digestMessage(occasion: Occasion, view: DigestView): Promise<Message> {
  const { hub, since, until } = view;
  const lists = {
    needs: await allInert(view.needs),
    merged: await allInert(view.merged),
    failed: await allInert(view.failed),
    spent: await allInert(view.spent),
  };
  const report = finished(digestReport({ ...view, ...lists }, languageOf(occasion.workspace)), occasion);
  return { version: 1, type: "paidan.digest", at: until, report, data: { hub, since, until, ...listsData(lists) } };
}

/** In both languages, since it is about no workspace. */
export function testMessage(now: Instant): Message {
  const title = "paidan 测试消息：需要你处理的事会发到这里。\npaidan test message: what needs you will arrive here.";
  return {
    version: 1,
    type: "paidan.test",
    at: isoTime(now),
    report: { language: "en", title, sections: [] },
    data: {},
  };
}

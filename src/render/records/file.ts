import type { Language } from "../../protocol/identity/roster.ts";
import { archiveFolder, type RecordName, recordNames } from "../../protocol/model/record-files.ts";
import { paragraphs, type Say, sayIn, table } from "../../text/markdown.ts";
import { undoFormatting } from "./undo-formatting.ts";

export const recordFileBytes = 256 * 1024;
/** What is left for items beside the headings and markers. */
const itemBytes = recordFileBytes - 1024;

/** A row of the board, a failure line, a line of the README, or a section: a heading and the lines under it. */
export interface Item {
  kind: "row" | "failure" | "line" | "section";
  /** A failure line carries no id in the file, so one that was read from there has none. */
  id: string;
  text: string;
  /** It stays out of the archive while this task is open. */
  task?: number;
}

export function archivePath(name: RecordName, number: number): string {
  return `${archiveFolder}/${name}-${`${number}`.padStart(4, "0")}.md`;
}

export function idTag(id: string): string {
  return `<!-- paidan:item ${id} -->`;
}

const failureFrame = /^\[\d{4}-\d\d-\d\dT[^\]]{1,30}\] \[.{0,400}?\] FAIL:/;

/** A failure line's time and agent, which read the same in every language. */
export function frameOf(line: string): string | undefined {
  return failureFrame.exec(line)?.[0];
}

function textsOf(items: Item[], kind: Item["kind"]): string[] {
  return items.filter((item) => item.kind === kind).map(({ text }) => text);
}

function overview(items: Item[], say: Say): string {
  const [rows, failures] = [textsOf(items, "row"), textsOf(items, "failure")];
  const head = say("任务 标题 状态 工序 执行人 签字人 PR", "Task Title Status Stage Owner Signer PR").split(" ");
  return paragraphs(
    rows.length > 0 && paragraphs(say("## 任务看板", "## Board"), [table(head, []), ...rows].join("\n")),
    failures.length > 0 && paragraphs(say("## 失败记录", "## Failures"), failures.join("\n\n")),
  );
}

/** Puts each task's entries of COORDINATION.md together and in order. Tasks keep the order in which they first appear. */
function byTask(items: Item[]): Item[] {
  const groups = new Map<string | Item, { item: Item; seq: number }[]>();
  for (const item of items) {
    const [, task, seq] = (item.kind === "section" && /^(\d+)\.(\d+)$/.exec(item.id)) || [];
    const member = { item, seq: Number(seq) };
    if (!groups.get(task ?? item)?.push(member)) groups.set(task ?? item, [member]);
  }
  return [...groups.values()].flatMap((group) => group.sort((a, b) => a.seq - b.seq).map(({ item }) => item));
}

/** What each record file holds between its markers, and how that is written. */
const layouts: Record<RecordName, { holds: Item["kind"][]; render(items: Item[], say: Say): string }> = {
  OVERVIEW: { holds: ["row", "failure"], render: overview },
  COORDINATION: {
    holds: ["section"],
    render: (items, say) =>
      paragraphs(say("## 派单与工序", "## Dispatches and stages"), ...textsOf(byTask(items), "section")),
  },
  README: {
    holds: ["line"],
    render: (items, say) => paragraphs(say("## 已完成的任务", "## Finished tasks"), textsOf(items, "line").join("\n")),
  },
  LESSONS: {
    holds: ["section"],
    render: (items, say) => paragraphs(say("## 经验", "## Lessons"), ...textsOf(items, "section")),
  },
};

/** `archives` is how many archive files the record file has. */
export function renderRecordFile(name: RecordName, items: Item[], language: Language, archives = 0): string {
  const say = sayIn(language);
  const newest = archivePath(name, archives);
  const links = `[${archiveFolder}/](${archiveFolder}/) · [${newest}](${newest})`;
  return paragraphs(
    layouts[name].render(items, say),
    archives > 0 && `${say("更早的记录：", "Older entries: ")}${links}`,
  );
}

/** Formatters pad a table's cells and lengthen its rule. */
function shapeOf(line: string): string {
  return line
    .replace(/[\s:-]+/g, "")
    .replace(/(?<=\d)\d+\.md/g, ".md")
    .replace(/\d\.md/g, ".md");
}

const samples = (["row", "failure"] as const).map((kind) => ({ kind, id: "", text: "" }));

/** The headings, the table's head and the link to the archive, in both languages. */
function framingOf(name: RecordName, archives: number): string[] {
  return (["zh", "en"] as const).flatMap((language) => renderRecordFile(name, samples, language, archives).split("\n"));
}

const framing = new Set(recordNames.flatMap((name) => framingOf(name, 1).map(shapeOf)));

function itemStartedBy(line: string): Item | undefined {
  const [, id] = / <!-- paidan:item ([\w.-]{1,100}) -->$/.exec(line) ?? [];
  if (id !== undefined) return { kind: line.startsWith("#") ? "section" : "line", id, text: line };
  const [, task] = /^\| *\\?#(\d{1,10}) *\|/.exec(line) ?? [];
  if (task !== undefined) return { kind: "row", id: task, text: line };
  return frameOf(line) === undefined ? undefined : { kind: "failure", id: "", text: line };
}

/** An indented item is the section's only below one of its own. */
function isListLine(line: string, section: Item): boolean {
  return line.startsWith("- ") || (/^ +(-|\d{1,9}\.) /.test(line) && section.text.includes("\n- "));
}

/** Tells a block's items from the lines that somebody else wrote in it. `ownTexts` are known even when reformatted. */
export function readRecordFile(
  name: RecordName,
  block: Buffer[],
  ownTexts: string[] = [],
): { items: Item[]; strays: Buffer[] } {
  const link = block.findLast((line) => line.includes(`${archiveFolder}/${name}-`));
  const archives = Number(/-(\d{4,6})\.md/.exec(`${link}`)?.[1] ?? 1);
  const lines = undoFormatting(block, [...ownTexts, ...framingOf(name, archives)]);
  const items: Item[] = [];
  const strays: Buffer[] = [];
  let section: Item | undefined;
  let fence: string | undefined;
  let inStray = false;
  for (const bytes of lines) {
    const line = bytes.toString().trimEnd();
    const started = itemStartedBy(line);
    const item = started && layouts[name].holds.includes(started.kind) ? started : undefined;
    const ticks = /^(`{3,}|~{3,})/.exec(line)?.[0];
    const wasInStray: boolean = inStray;
    inStray = false;
    if (item) {
      items.push(item);
      [section, fence] = [item.kind === "section" ? item : undefined, undefined];
    } else if (section && line !== "" && (fence || ticks || isListLine(line, section))) {
      section.text += `\n${line}`;
      if (fence === line) section = undefined;
      fence ??= ticks;
    } else if (line === "") {
      if (wasInStray) strays.push(bytes);
      // Formatters put a blank line under a heading; any other ends the section.
      if (section?.text.includes("\n")) section = undefined;
    } else if (shapeOf(line) === "" || !framing.has(shapeOf(line))) {
      strays.push(bytes);
      [section, inStray] = [undefined, true];
    }
  }
  return { items, strays: strays.at(-1)?.toString().trim() === "" ? strays.slice(0, -1) : strays };
}

function sizeOf(items: Item[]): number {
  return items.reduce((sum, { text }) => sum + Buffer.byteLength(text) + 2, 0);
}

export function isOverfull(items: Item[]): boolean {
  return sizeOf(items) > itemBytes;
}

/** Past the limit, takes the oldest finished items off until half of it is left, in lots that each fill an archive file. */
export function splitForArchive(items: Item[], openTasks: Set<number>): { kept: Item[]; lots: Item[][] } {
  if (!isOverfull(items)) return { kept: items, lots: [] };
  let bytes = sizeOf(items);
  const kept: Item[] = [];
  const lots: Item[][] = [];
  let [moved, room] = [0, 0];
  let lastMoved: Item | undefined;
  for (const item of byTask(items)) {
    const goesWithLast = item.kind === "section" && item.task !== undefined && item.task === lastMoved?.task;
    if ((bytes <= recordFileBytes / 2 && !goesWithLast) || (item.task !== undefined && openTasks.has(item.task))) {
      kept.push(item);
      continue;
    }
    const size = sizeOf([item]);
    if (size > room) [lots[lots.length], room] = [[], itemBytes];
    lots.at(-1)?.push(item);
    lastMoved = item;
    [bytes, moved, room] = [bytes - size, moved + size, room - size];
  }
  // Where open tasks alone fill the record file, each commit would otherwise make an archive file of a line or two.
  return moved < recordFileBytes / 16 ? { kept: items, lots: [] } : { kept, lots };
}

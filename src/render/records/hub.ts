import type { Language } from "../../protocol/identity/roster.ts";
import type { Event } from "../../protocol/model/events.ts";
import { writingStages } from "../../protocol/model/stages.ts";
import { finalSignature, isFinished, isOver, ownerOf, pullOf, statusOf, type Task } from "../../protocol/model/task.ts";
import { isCode } from "../../protocol/model/text-files.ts";
import { signerOf } from "../../protocol/model/turn.ts";
import type { Failure, Files } from "../../protocol/model/values.ts";
import { languageOf, projectOf, type Workspace } from "../../protocol/model/workspace.ts";
import { plain, shortCommit } from "../../text/markdown.ts";
import { failureLine } from "../failures.ts";
import { markdownFormatter } from "../formatter.ts";
import { idTag } from "./file.ts";
import type { Update } from "./merge-edits.ts";

/** Half of a surrogate pair can't be written as UTF-8, and would read back as another line. */
function asWritten(text: string): string {
  return Buffer.from(text).toString();
}

export function failureUpdate(failure: Failure, workspace: Workspace): Update {
  const language = languageOf(workspace);
  const lineIn = (each: Language): string => asWritten(failureLine(failure, each));
  const item = { kind: "failure" as const, id: failure.id, text: lineIn(language) };
  return { change: "add", item, otherWording: lineIn(language === "zh" ? "en" : "zh") };
}

/** Those whose work was signed. An owner that was replaced is not among them. */
function writersOf(task: Task): string[] {
  return [...new Set(writingStages.flatMap((stage) => task.stages[stage].attempt?.owner ?? []))];
}

function sizeText({ characters, size }: Task, files: Files): string {
  if (!isCode(files)) return `${characters ?? "—"} 字`;
  const count = size?.files ?? files.length;
  return `${count} ${count === 1 ? "file" : "files"}${size ? `, +${size.added} -${size.removed} lines` : ""}`;
}

function boardRow(task: Task, workspace: Workspace): string {
  const { roster } = workspace;
  const stage = task.phase === "pending" ? undefined : task.current;
  const pull = pullOf(task);
  const cells = [
    `#${task.number}`,
    plain(task.title, 120),
    statusOf(task),
    stage,
    stage && (isFinished(task) ? writersOf(task) : [ownerOf(task, stage) ?? ""]).map((id) => plain(id)).join(", "),
    stage && roster && plain(signerOf(task, stage, roster) ?? ""),
    pull && markdownFormatter(workspace).pull(pull),
  ];
  return `| ${cells.map((cell) => cell || "-").join(" | ")} |`;
}

export function rowUpdate(task: Task, workspace: Workspace, isNew: boolean): Update {
  const item = { kind: "row" as const, id: `${task.number}`, text: boardRow(task, workspace), task: task.number };
  return { change: "set", item, ifPresent: isOver(task) && !isNew };
}

export function readmeUpdate(task: Task, workspace: Workspace): Update {
  const item = { kind: "line" as const, id: `${task.number}` };
  const signature = finalSignature(task);
  if (!signature) return { change: "remove", item };
  const parts = [
    plain(projectOf(workspace), 200),
    `#${task.number} ${plain(task.title, 200)}`,
    sizeText(task, signature.files),
    shortCommit(signature.commit),
  ];
  return { change: "set", item: { ...item, task: task.number, text: `- ${parts.join(" · ")} ${idTag(item.id)}` } };
}

export function taskOf(event: Event): number | undefined {
  if (event.type === "ForceUnlock") return "task" in event.what ? event.what.task : undefined;
  return "task" in event ? event.task : undefined;
}

/** Whether an event can make a task done, or undo that. No other may reword its line in the README. */
export function bearsOnDone({ type }: Event): boolean {
  return [
    "StageCompleted",
    "SignatureVoided",
    "Rejected",
    "MergeConflicted",
    "ForceUnlock",
    "Dispatched",
    "Cancelled",
  ].includes(type);
}

import type { Event, EventOf } from "../../protocol/model/events.ts";
import { isFinal } from "../../protocol/model/stages.ts";
import type { State } from "../../protocol/model/state.ts";
import { languageOf, type Workspace } from "../../protocol/model/workspace.ts";
import { titledList } from "../../text/lists.ts";
import { bullets, isoTime, plain, sayIn } from "../../text/markdown.ts";
import { failureLine } from "../failures.ts";
import { idTag } from "./file.ts";
import type { Update } from "./merge-edits.ts";

/** For each task that is not done yet, the lines that its entry will have. */
export type Waiting = Record<number, string[]>;

function section(workspace: Workspace, seq: number, at: number, title: string, lines: string[]): Update {
  // The hub's id keeps apart the entries of hubs that use one memory repository in turn.
  const id = `${workspace.hub.id}.${seq}.${at}`;
  const text = `### ${title} · ${isoTime(at).slice(0, 10)} ${idTag(id)}\n${bullets(lines)}`;
  return { change: "add", item: { kind: "section", id, text } };
}

function endingLines({ by, conclusion }: EventOf<"SessionEnded">, workspace: Workspace): string[] {
  const say = sayIn(languageOf(workspace));
  const agent = plain(by.agent);
  if (!conclusion) return [say(`${agent} 结束了讨论，没有留下结论。`, `${agent} closed it without a conclusion.`)];
  return [
    say(
      `这是发起人 ${agent} 自己的结论，不是共识。`,
      `This is the asker's own conclusion (${agent}), not a consensus.`,
    ),
    titledList("一致的观点", conclusion.agreements),
    titledList("分歧点", conclusion.disagreements),
    titledList("我的综合判断", conclusion.judgement),
  ];
}

function noteIn(event: Event, workspace: Workspace): { task: number; line: string } | undefined {
  const language = languageOf(workspace);
  if (event.type === "LessonNoted") {
    const label = sayIn(language)("经验", "Lesson");
    return { task: event.task, line: `${label} (${plain(event.by.agent)}): ${plain(event.text)}` };
  }
  if (event.type !== "FailureRecorded" || event.failure.task === undefined) return undefined;
  return { task: event.failure.task, line: failureLine(event.failure, language) };
}

/** The entry of LESSONS.md that an event makes, if any. What comes after a task is done gets an entry of its own. */
export async function lessonUpdate(
  waiting: Waiting,
  { seq, event }: { seq: number; event: Event },
  workspace: Workspace,
  state: Pick<State, "get">,
): Promise<Update | undefined> {
  if (event.type === "SessionEnded") {
    return section(workspace, seq, event.at, plain(event.session, 200), endingLines(event, workspace));
  }
  if (event.type === "TaskOpened") waiting[event.task] = [];
  if (event.type === "Cancelled") delete waiting[event.task];
  const note = noteIn(event, workspace);
  const done = event.type === "StageCompleted" && isFinal(event.stage) ? event.task : undefined;
  const number = note?.task ?? done;
  if (number === undefined) return undefined;
  const gathered = waiting[number];
  if (note && gathered) {
    gathered.push(note.line);
    return undefined;
  }
  const task = await state.get("task", number);
  if (!task || (note ? task.phase === "cancelled" : !gathered)) return undefined;
  delete waiting[number];
  const lines = note ? [note.line] : (gathered ?? []);
  const none = sayIn(languageOf(workspace))("没有记下经验，也没有失败。", "No lesson was noted, and nothing failed.");
  const title = `${workspace.hub.name}#${number} ${plain(task.title, 200)}`;
  return section(workspace, seq, event.at, title, lines.length > 0 ? lines : [none]);
}

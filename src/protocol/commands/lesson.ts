import { type Act, authorise, isRefusal } from "../identity/speaker.ts";
import type { Changeset } from "../model/changeset.ts";
import type { Ruling } from "../model/refusals.ts";
import type { RequestOf } from "../model/requests.ts";
import { ownerOf, type Task } from "../model/task.ts";
import { turnOf } from "../model/turn.ts";

export async function noteLesson(
  changeset: Changeset,
  act: Act,
  task: Task,
  { as, text }: RequestOf<"lesson">,
): Promise<Ruling> {
  const likely = [turnOf(task, await changeset.roster())?.agent, ownerOf(task, task.current)];
  const by = await authorise(changeset, act, { command: "lesson", as, likely }, task);
  if (isRefusal(by)) return by;
  const isNew = !task.lessons.some((lesson) => lesson.text === text);
  if (isNew) await changeset.emit({ type: "LessonNoted", task: task.number, by, text });
  return undefined;
}

import type { Problem } from "../../protocol/model/problems.ts";
import type { Request } from "../../protocol/model/requests.ts";
import type { CommentReading } from "../../syntax/comment.ts";

function firstLine(text: string): string {
  return text.split("\n", 1)[0] ?? "";
}

/** An agent that keeps one comment writes on below and after its commands, which makes no new ones of them. */
function isSameRequest(old: Request, now: Request): boolean {
  if (old.kind === "reject" && now.kind === "reject")
    return old.to === now.to && now.reason.startsWith(firstLine(old.reason));
  if (old.kind === "fail" || old.kind === "lesson") return old.kind === now.kind;
  return JSON.stringify(old) === JSON.stringify(now);
}

function isSameProblem(old: Problem, now: Problem): boolean {
  return old.code === now.code && old.kind === now.kind && (now.detail ?? "").startsWith(firstLine(old.detail ?? ""));
}

/** Each old item accounts for one new one, so a second copy of a command counts as added. */
function added<Item>(before: Item[], after: Item[], isSame: (old: Item, now: Item) => boolean): Item[] {
  const left = [...before];
  return after.filter((item) => {
    const index = left.findIndex((old) => isSame(old, item));
    if (index >= 0) left.splice(index, 1);
    return index < 0;
  });
}

/** What an edit added to a text. */
export function addedByEdit(before: CommentReading, after: CommentReading): CommentReading {
  return {
    requests: added(before.requests, after.requests, isSameRequest),
    problems: added(before.problems, after.problems, isSameProblem),
  };
}

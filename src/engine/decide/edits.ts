import type { Problem } from "../../protocol/model/problems.ts";
import type { Request, RequestOf } from "../../protocol/model/requests.ts";
import type { CommentReading } from "../../syntax/comment.ts";

type Rejection = RequestOf<"reject">;

/** Whether most of the old text is still there, as when a slip is mended or a line rewritten. */
function isRevised(old: string, now: string): boolean {
  let [start, end] = [0, 0];
  while (start < old.length && old[start] === now[start]) start++;
  while (start + end < old.length && old.at(-1 - end) === now.at(-1 - end)) end++;
  return (start + end) * 2 >= old.length;
}

/** An agent that keeps one comment writes on below and after its commands, which makes no new ones of them. */
function isSameRequest(old: Request, now: Request): boolean {
  if (old.kind === "reject" && now.kind === "reject") return old.to === now.to && now.reason.startsWith(old.reason);
  if (old.kind === "fail" && now.kind === "fail") return old.failure === now.failure;
  return (old.kind === "lesson" && now.kind === "lesson") || JSON.stringify(old) === JSON.stringify(now);
}

function isSameProblem(old: Problem, now: Problem): boolean {
  return old.code === now.code && old.kind === now.kind && (now.detail ?? "").startsWith(old.detail ?? "");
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
  const requests = added(before.requests, after.requests, isSameRequest);
  const rewritten = added(after.requests, before.requests, (now, old) => isSameRequest(old, now));
  // It may be a mended slip or a second rejection, so its author is asked which.
  const revised = requests.filter(
    (now): now is Rejection =>
      now.kind === "reject" && rewritten.some((old) => old.kind === "reject" && isRevised(old.reason, now.reason)),
  );
  const unclear = revised.map(({ to, reason, as }): Problem => {
    return { code: "near-miss", kind: "reject", detail: `/reject ${to ? `to=${to} ` : ""}${reason}`, as };
  });
  return {
    requests: requests.filter((request) => !revised.includes(request as Rejection)),
    problems: [...added(before.problems, after.problems, isSameProblem), ...unclear],
  };
}

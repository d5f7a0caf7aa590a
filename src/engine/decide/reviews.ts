import { patienceMs } from "../../github/client/lag-tolerance.ts";
import { readDismissedStates } from "../../github/read/reviews.ts";
import type { InboxPayload } from "../../github/webhooks/inbox-payloads.ts";
import { hasFlag } from "../../protocol/commands/table.ts";
import type { Request } from "../../protocol/model/requests.ts";
import type { CommentReading } from "../../syntax/comment.ts";
import type { Batch } from "./batch.ts";

type Review = Extract<InboxPayload, { kind: "review" }>;

const longestReason = 2000;

/**
 * A review that was dismissed before it was seen. Anyone with write access can dismiss one, so a request for changes
 * gets its state back. An approval stays dismissed, and the state is "unknown" if GitHub does not tell which it was.
 */
export async function beforeDismissal(batch: Batch, repo: number, review: Review): Promise<Review> {
  const { id, number } = review;
  if (review.state !== "dismissed") return review;
  const states = await batch.once(`dismissals ${repo} ${number}`, async () =>
    readDismissedStates(await batch.client(repo), number),
  );
  const state = states.get(id);
  if (state === "approved" || state === "commented") return review;
  if (state === "changes_requested") return { ...review, state };
  batch.runtime.github.tolerance.waitOut(`no event tells what review ${id} was`, patienceMs.absence);
  return { ...review, state: "unknown" };
}

/** A review's verdict is a request in itself, and its text may refine it or add others. */
export function reviewReading(review: Review, { requests, problems }: CommentReading): CommentReading {
  const { state, text, late, edited } = review;
  const rejection = requests.find((request) => request.kind === "reject");
  const reason = text.trim().slice(0, longestReason);
  if (state === "changes_requested") {
    const as = /\sas\s+(\S+)\s*$|^as\s+(\S+)\s*$/.exec(text.split("\n", 1)[0]?.slice(-200) ?? "");
    const plain: Request = { kind: "reject", reason, as: as?.[1] ?? as?.[2] };
    return { requests: [edited ? { kind: "reject", reason: "" } : (rejection ?? plain)], problems: [] };
  }
  // It may have been a request for changes, and doubt goes against the pass.
  if (state === "unknown") {
    const detail = `/reject ${rejection?.reason ?? reason}`.trim();
    return { requests: [], problems: [{ code: "near-miss", kind: "reject", detail }] };
  }
  if (state === "dismissed")
    return { requests: rejection ? [rejection] : [], problems: problems.filter(({ kind }) => kind === "reject") };
  // Unless its history was read, a review that is found late may have been edited, and may only object or inform.
  const isDoubted = edited ?? late;
  const others = requests.filter(({ kind }) => !isDoubted || hasFlag(kind, "obeyedInDoubt"));
  if (state !== "approved" || rejection) return { requests: edited ? requests : others, problems };
  const typed = requests.find(({ kind }) => kind === "sign");
  const signature: Request = isDoubted || !typed ? { kind: "sign", as: typed?.as } : typed;
  // The approval settles whether a bare `/sign` in a list or an element was meant.
  const open = problems.filter(({ code, detail }) => code !== "misplaced-command" || detail !== "/sign");
  return { requests: [signature, ...(edited ? [] : others.filter((request) => request !== typed))], problems: open };
}

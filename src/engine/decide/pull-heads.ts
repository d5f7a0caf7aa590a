import { patienceMs } from "../../github/client/lag-tolerance.ts";
import { type HeadBranch, readHeadBranch, readPull, type ShownPull } from "../../github/read/pulls.ts";
import { branchDigest, type InboxPayload } from "../../github/webhooks/inbox-payloads.ts";
import type { Pull, PullSnapshot } from "../../protocol/model/pull.ts";
import { type Thread, threadKey } from "../../protocol/model/values.ts";
import type { Batch } from "./batch.ts";
import { isBehind } from "./branch-tips.ts";

type PullPrompt = Extract<InboxPayload, { kind: "pull" }>;

const freshWebhookMs = 10_000;

function storedPull({ runtime, workspace }: Batch, thread: Thread): Promise<Pull | undefined> {
  return runtime.store.state(workspace).get("pull", threadKey(thread));
}

function shownPull(batch: Batch, thread: Thread): Promise<ShownPull | undefined> {
  return batch.once(`shown pull ${threadKey(thread)}`, async () =>
    readPull(await batch.client(thread.repo), thread.number),
  );
}

function refOf(batch: Batch, repo: number, source: HeadBranch): Promise<string | undefined> {
  return batch.once(`ref ${source.repo} ${source.ref}`, async () => readHeadBranch(await batch.client(repo), source));
}

/** Begins the read of a pull request's ref, to save a round trip. Its failure is met by whoever needs it. */
export function beginRefRead(batch: Batch, pull: Pull | undefined): void {
  if (pull?.state !== "open" || pull.fork || !pull.headRef || branchDigest(pull.headRef) !== pull.branch) return;
  refOf(batch, pull.repo, { repo: pull.repo, repoName: "", ref: pull.headRef }).catch(() => {});
}

function wasLeft(stored: Pull | undefined, commit: string): boolean {
  return stored !== undefined && stored.head !== commit && stored.heads.some((head) => head.commit === commit);
}

/**
 * The pull request with its true head. After a push, the pull request, the ref and the webhooks can each be behind the
 * others. The newest wins, and what looks like a step back is waited out unless a webhook tells of that force-push.
 */
async function confirmedPull(batch: Batch, thread: Thread): Promise<PullSnapshot | undefined> {
  const { github, now } = batch.runtime;
  const stored = await storedPull(batch, thread);
  beginRefRead(batch, stored);
  const { snapshot, source } = (await shownPull(batch, thread)) ?? {};
  if (snapshot?.state !== "open" || !source) return snapshot;
  const branch = { repo: source.repo, branch: snapshot.branch };
  const ref = await refOf(batch, thread.repo, source);
  const read = ref ?? snapshot.head;
  let head = github.pushes.follow(branch, read);
  const isTold = stored !== undefined && head === read && github.pushes.endedWith(branch, stored.head, head);
  const trailsPull = async (): Promise<boolean> =>
    github.pushes.follow(branch, snapshot.head) !== head &&
    !wasLeft(stored, snapshot.head) &&
    (head === stored?.head || (await isBehind(batch, thread.repo, head, snapshot.head)));
  if (!isTold && (wasLeft(stored, head) || (await trailsPull()))) {
    const answer = `${threadKey(thread)} shows ${read} after a newer head, seen at ${stored?.heads.at(-1)?.seenAt}`;
    github.tolerance.waitOut(answer, patienceMs.stepBack);
    head = read;
  }
  if (ref === undefined) batch.unconfirmed.set(threadKey(thread), head);
  const updatedAt = stored?.updatedAt ?? 0;
  const newest = stored && updatedAt > snapshot.updatedAt ? stored : snapshot;
  return head === newest.head ? newest : { ...newest, head, pushedBy: github.pushes.heardAt(branch, head) ?? now() };
}

/** `trusted` stands in for the reads: a copy of a pull request that gives no reason to doubt its head. */
export async function currentPull(
  batch: Batch,
  pull: Thread,
  trusted?: PullSnapshot,
): Promise<PullSnapshot | undefined> {
  const name = `pull ${threadKey(pull)}`;
  const isTrusted = trusted && threadKey(trusted) === threadKey(pull) && !batch.has(name);
  if (isTrusted && !(await batch.isAway(pull.repo))) return trusted;
  return batch.once(name, () => confirmedPull(batch, pull));
}

/**
 * Whether a push's own webhook may stand for a read of its pull request. It has just been sent, and follows on from what
 * is stored. No pass is at stake: one that it leads to is read again first, as are a lock and a blame.
 */
function isNextStep(batch: Batch, stored: Pull | undefined, { seen, push, move }: PullPrompt): boolean {
  if (!push || seen?.state !== "open" || seen.fork || batch.has(`shown pull ${threadKey(seen)}`)) return false;
  const { github, now } = batch.runtime;
  if (now() - seen.updatedAt > freshWebhookMs || github.pushes.follow(seen, seen.head) !== seen.head) return false;
  if (!stored) return seen.references.length > 0;
  const followsOn = move?.before === stored.head && stored.base === seen.base && stored.updatedAt <= seen.updatedAt;
  return (
    followsOn && stored.state === "open" && stored.verdict?.conclusion === "in_progress" && !wasLeft(stored, seen.head)
  );
}

/** The pull request for a prompt about it, if nothing suggests that its head is stale. That saves reading the ref. */
export async function promptedPull(
  batch: Batch,
  thread: Thread,
  prompt: PullPrompt,
): Promise<PullSnapshot | undefined> {
  const { seen, push } = prompt;
  const stored = await storedPull(batch, thread);
  if (isNextStep(batch, stored, prompt)) return seen;
  const shown = stored?.state === "merged" ? undefined : await shownPull(batch, thread);
  if (!shown) return undefined;
  const read = shown.snapshot;
  const isAhead = seen && read.state !== "merged" && (seen.state === "merged" || seen.updatedAt > read.updatedAt);
  const snapshot = isAhead ? seen : read;
  if (isAhead) batch.sawPull({ ...shown, snapshot });
  const { head, branch } = snapshot;
  const isExpected = head === (push?.head ?? stored?.head ?? head) && !wasLeft(stored, head);
  const pushed = batch.runtime.github.pushes.follow({ repo: shown.source?.repo ?? thread.repo, branch }, head);
  return isExpected && pushed === head ? snapshot : undefined;
}

import { isSilent, ranks } from "../../github/webhooks/inbox-payloads.ts";
import { threadKey } from "../../protocol/model/values.ts";
import type { Batch, Item } from "./batch.ts";
import type { Decision } from "./decision.ts";
import { wantedBy } from "./reread.ts";

// Room for two more passes over the acts of one second.
const lastRank = ranks.lock * 3;

/**
 * GitHub's stamps can't order the acts of one second, so one that is refused for lack of another lets the rest go first.
 * An objection never goes behind a signature.
 */
export async function movesBehind(batch: Batch, { changeset, premature }: Decision, item: Item): Promise<boolean> {
  const rank = item.rank === ranks.other ? ranks.movedBehind : item.rank + ranks.lock;
  if (!premature || rank > (premature === "objection" ? ranks.movedBehind : lastRank)) return false;
  const { threads } = await wantedBy(changeset, batch.workspace);
  return batch.runtime.store.inbox.moveBehind(batch.workspace, threads.map(threadKey), item, rank);
}

/** The comments of one thread, second and rank that must go to the back for all to be in the order of their ids. */
export function outOfOrder(items: Item[]): Item[] {
  const groups = new Map<string, { item: Item; id: number }[]>();
  for (const item of items) {
    const { thread, at, rank, body } = item;
    if (body.kind !== "comment" || isSilent(body)) continue;
    const name = `${thread} ${at} ${rank} ${body.onDiff}`;
    groups.set(name, [...(groups.get(name) ?? []), { item, id: body.id }]);
  }
  return [...groups.values()].flatMap((group) => {
    const sorted = group.toSorted((a, b) => a.id - b.id);
    const first = sorted.findIndex((each, index) => each !== group[index]);
    return first === -1 ? [] : sorted.slice(first + 1).map(({ item }) => item);
  });
}

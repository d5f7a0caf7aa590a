import { isMaintainer } from "../../github/read/queries.ts";
import type { Refusal } from "../../protocol/model/refusals.ts";
import { threadKey } from "../../protocol/model/values.ts";
import { renderRefusal } from "../../render/refusals.ts";
import type { Intent } from "../../store/outbox.ts";
import { readComment } from "../../syntax/comment.ts";
import type { Batch, Item } from "./batch.ts";

/** The one reply that a thread gets where the bot is not at work: to a maintainer's dispatch, or while a restore is due. */
export async function explainSilence(batch: Batch, { repo, body }: Item, refusal: Refusal): Promise<Intent[]> {
  if ((body.kind !== "comment" && body.kind !== "issue") || body.text === "") return [];
  const { requests, problems } = await readComment(body.text);
  const client = await batch.client(repo);
  const dispatches = [...requests, ...problems].some(({ kind }) => kind === "dispatch");
  const isDue =
    refusal.code === "no-roster"
      ? dispatches && (await isMaintainer(client, body.sender))
      : requests.length > 0 && !body.late;
  if (!isDue) return [];
  const thread = { repo, number: body.number };
  const workspace = { hub: { id: repo, name: client.address.name }, content: [], pins: [] };
  const text = renderRefusal(refusal, { workspace }, { to: body.sender.login, accepted: [], skipped: [] });
  return [{ key: `${refusal.code}:${threadKey(thread)}`, write: { kind: "comment", thread, body: text } }];
}

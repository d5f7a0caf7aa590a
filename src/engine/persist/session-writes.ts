import type { SessionNotice } from "../../protocol/bifrost/outcomes.ts";
import { sessionKey } from "../../protocol/bifrost/session.ts";
import type { Changeset } from "../../protocol/model/changeset.ts";
import { threadKey } from "../../protocol/model/values.ts";
import { renderEnding, renderSessionTurn } from "../../render/bifrost.ts";
import { slots } from "../../store/keys.ts";
import type { Intent, Write } from "../../store/outbox.ts";

/** The slot keeps one session's writes in order. */
export function intentFor(key: string, session: string, change: Partial<Extract<Write, { kind: "session" }>>): Intent {
  return {
    key,
    slot: slots.session(sessionKey(session)),
    write: { kind: "session", session: sessionKey(session), ...change },
  };
}

export async function sessionIntent(changeset: Changeset, notice: SessionNotice, key: string): Promise<Intent> {
  const id = notice.session;
  if (notice.says === "duplicate")
    return intentFor(`duplicate:${threadKey(notice.thread)}`, id, { duplicate: notice.thread.number });
  const [workspace, session] = [await changeset.workspace(), await changeset.get("session", sessionKey(id))];
  if (!session) throw new Error(`A notice names ${id}, which was never opened.`);
  if (notice.says === "ending") {
    return intentFor(key, id, {
      body: renderEnding(workspace, session, notice.ending, notice.relayed),
      state: "closed",
    });
  }
  const tokenHolders: string[] = [];
  for (const agent of session.turns[notice.turn]?.to ?? [])
    if (await changeset.facts.hasToken(agent)) tokenHolders.push(agent);
  const hadEnded = (await changeset.stored.get("session", sessionKey(id)))?.status === "closed";
  return intentFor(key, id, {
    body: renderSessionTurn(workspace, session, notice.turn, notice.relayed, tokenHolders),
    state: hadEnded ? "open" : undefined,
  });
}

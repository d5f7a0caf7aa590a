import type { State } from "../model/state.ts";
import { askerOf, concludedTopics, conclusionOf, type Session, type SessionTurn, sessionKey } from "./session.ts";
import { topicPrefix, topicsOf, topicsOfId } from "./topics.ts";

export type Related = NonNullable<SessionTurn["context"]>["related"][number];

const newestPerTopic = 3;
const mostRelated = 3;
const judgementLength = 400;
/** A word of either id is enough alone; other words count only in threes. */
const enough = 3;

/** Past conclusions on like topics, the closest first. */
export async function relatedConclusions(state: State, id: string, question: string): Promise<Related[]> {
  const topics = topicsOf(id, question);
  const candidates = new Map<string, Session>();
  for (const topic of topics) {
    const found = await state.find("session", { prefix: [topicPrefix(topic)], limit: newestPerTopic });
    for (const session of found) candidates.set(sessionKey(session.id), session);
  }
  const scored = [...candidates.values()].map((session) => {
    const [theirs, named] = [concludedTopics(session), [...topicsOfId(id), ...topicsOfId(session.id)]];
    const shared = topics.filter((topic) => theirs.includes(topic));
    return { session, score: shared.reduce((sum, topic) => sum + (named.includes(topic) ? enough : 1), 0) };
  });
  return scored
    .filter(({ score }) => score >= enough)
    .sort((a, b) => b.score - a.score || b.session.activeAt - a.session.activeAt)
    .slice(0, mostRelated)
    .map(({ session }) => {
      const whole = [...(conclusionOf(session)?.judgement ?? "")];
      const judgement = whole.slice(0, judgementLength).join("") + (whole.length > judgementLength ? "…" : "");
      return { session: session.id, issue: session.issue, asker: askerOf(session) ?? "", judgement };
    });
}

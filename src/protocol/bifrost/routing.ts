import { agentNamed, agentsOf, controllerOf, folded, isPattern, type Roster, sameName } from "../identity/roster.ts";
import type { SessionRefusal } from "./outcomes.ts";
import { askerOf, type Session } from "./session.ts";

export interface Route {
  to: string[];
  passTo?: string[];
  isQuestion: boolean;
}

/** Best first. Many teams have no deputy, or only the one who asks. */
const defaultRoles = {
  ls1: ["deputy", "verifier", "controller", "worker"],
  ls2: ["worker", "verifier", "deputy", "controller"],
};

/** Unless the roster gives these names a meaning, each stands for the first agent of its roles other than the asker. */
function defaultTargets(roster: Roster, asker: string | undefined): [string, string][] {
  const others = agentsOf(roster).filter(({ id }) => !isPattern(id) && !sameName(id, asker));
  return Object.entries(defaultRoles).flatMap(([name, roles]) => {
    const [agent] = roles.flatMap((role) => others.filter((other) => other.role === role));
    return agent && !agentNamed(roster, name) ? [[name, agent.id]] : [];
  });
}

/** Each named target, with the agent that it stands for. */
export function targetsOf(roster: Roster, asker?: string): Map<string, string> {
  const named = Object.entries(roster.bifrost.targets).map(
    ([name, id]) => [folded(name), agentNamed(roster, id)?.id ?? id] as const,
  );
  return new Map([["main", controllerOf(roster).id], ...defaultTargets(roster, asker), ...named]);
}

/** Whom the asker last put its question to, if they are still on the roster. */
function lastTargets(session: Session, roster: Roster): string[] {
  const last = session.turns.findLast(({ by }) => sameName(by.agent, askerOf(session)));
  const targets = (last?.passTo ?? last?.to ?? []).filter((id) => agentNamed(roster, id));
  return targets.length > 0 ? targets : ["main"];
}

/** Who must answer a message. */
export function route(roster: Roster, session: Session, speaker: string, typed: string[]): Route | SessionRefusal {
  const asker = askerOf(session) ?? speaker;
  if (typed.length === 0 && !sameName(speaker, asker)) return { to: [asker], isQuestion: false };
  const targets = targetsOf(roster, asker);
  const others = [...targets].filter(([, id]) => !sameName(id, speaker)).map(([name]) => name);
  const anyOther = agentsOf(roster).find(({ id }) => !isPattern(id) && !sameName(id, speaker));
  const known = others.length > 0 || !anyOther ? others : [anyOther.id];
  const agents: string[] = [];
  for (const target of typed.length > 0 ? typed : lastTargets(session, roster)) {
    const id =
      (typed.length > 0 || target === "main" ? targets.get(folded(target)) : target) ?? agentNamed(roster, target)?.id;
    if (id === undefined) return { code: "unknown-target", session: session.id, target, known };
    if (sameName(id, speaker)) return { code: "self-target", session: session.id, known };
    if (!agents.some((each) => sameName(each, id))) agents.push(id);
  }
  const main = targets.get("main") ?? speaker;
  if (agents.length > 1 && !sameName(speaker, main)) return { to: [main], passTo: agents, isQuestion: true };
  return { to: agents, isQuestion: agents.some((id) => !sameName(id, asker)) };
}

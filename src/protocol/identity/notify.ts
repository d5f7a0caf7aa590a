import { type Agent, folded } from "./roster.ts";

/** How an agent is told that it is its turn. */
export function notifyOf(agent: Agent | undefined): NonNullable<Agent["notify"]> {
  return agent?.notify ?? (!agent || agent.login || agent.mention ? "mention" : "inbox");
}

/** Differs whenever a call that was made under one entry of the roster might not reach the agent of another. */
export function addressOf(agent: Agent | undefined): string {
  const notify = notifyOf(agent);
  return notify === "mention" ? `${notify} ${agent?.mention ?? folded(agent?.login ?? "")}` : notify;
}

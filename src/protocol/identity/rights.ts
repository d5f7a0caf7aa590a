import { type Capacity, type CommandName, specOf } from "../commands/table.ts";
import type { Ruling } from "../model/refusals.ts";
import { auditStage, stageNames } from "../model/stages.ts";
import { ownerOf, type Task } from "../model/task.ts";
import { signerOf } from "../model/turn.ts";
import type { Actor } from "../model/values.ts";
import { agentNamed, agentsOf, type Roster, sameName } from "./roster.ts";

export function capacitiesOf(actor: Actor, roster: Roster | undefined, task?: Task): Capacity[] {
  if (actor.maintainer || !roster) return ["maintainer"];
  const is = (id: string | undefined): boolean => sameName(id, actor.agent);
  const role = agentNamed(roster, actor.agent)?.role;
  const held: Record<Capacity, boolean> = {
    agent: true,
    maintainer: false,
    controller: role === "controller",
    deputy: role === "deputy",
    owner: is(task && ownerOf(task, task.current)),
    signer: is(task && signerOf(task, task.current, roster)),
    auditor: is(task && ownerOf(task, auditStage)),
    objector: task?.objections?.some(({ by }) => is(by.agent)) ?? false,
    "task-agent": stageNames.some((stage) => task && (is(ownerOf(task, stage)) || is(signerOf(task, stage, roster)))),
  };
  return (Object.keys(held) as Capacity[]).filter((capacity) => held[capacity]);
}

export function wasReplaced(actor: Actor, task: Task): boolean {
  const { formerOwners = [] } = task.stages[task.current];
  return !sameName(ownerOf(task, task.current), actor.agent) && formerOwners.some((id) => sameName(id, actor.agent));
}

export function checkRight(command: CommandName, actor: Actor, roster: Roster | undefined, task?: Task): Ruling {
  const may = (someone: Actor): boolean =>
    capacitiesOf(someone, roster, task).some((capacity) => specOf(command).who.includes(capacity));
  if (may(actor)) return undefined;
  if (task && wasReplaced(actor, task)) {
    return { code: "replaced", agent: actor.agent, owner: ownerOf(task, task.current) ?? "" };
  }
  const everyone = new Set([...(task?.agents ?? []), ...(roster ? agentsOf(roster).map(({ id }) => id) : [])]);
  const allowed = [...everyone].filter((agent) => may({ agent, strength: "account" }));
  return { code: "not-allowed", act: command, agent: actor.agent, allowed };
}

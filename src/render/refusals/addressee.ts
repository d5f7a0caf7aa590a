import { agentsOf, isPattern, sameName } from "../../protocol/identity/roster.ts";
import type { Refusal } from "../../protocol/model/refusals.ts";
import type { Request, RequestKind } from "../../protocol/model/requests.ts";
import { ownerOf } from "../../protocol/model/task.ts";
import { signerOf } from "../../protocol/model/turn.ts";
import { anyAgent, usesCommandLine } from "../commands.ts";
import { agentIn, controllerIn, type RenderContext, turnIn } from "../context.ts";

/** The agent of a shared login that a command of this kind is likeliest to have come from. */
function likelyAgents(context: RenderContext, kind: RequestKind | undefined): (string | undefined)[] {
  const { task, workspace } = context;
  if (kind === "dispatch") return [controllerIn(context)?.id];
  const signer = task && workspace.roster && signerOf(task, task.current, workspace.roster);
  return [kind === "reject" ? signer : undefined, turnIn(context)?.agent, task && ownerOf(task, task.current), signer];
}

/** Whom a reply is for, where the refusal came before anybody was identified. `anyAgent` if it must say that itself. */
export function addresseeOf(refusal: Refusal, context: RenderContext, login: string | undefined): string | undefined {
  const { roster } = context.workspace;
  const [only, another] = roster ? agentsOf(roster).filter((agent) => sameName(agent.login, login)) : [];
  if (!only || (!another && !isPattern(only.id))) return only?.id;
  const writesHere = (id: string | undefined): boolean => sameName(agentIn(context, id)?.login, login);
  const asked: Partial<Pick<Request, "kind" | "as">> | undefined =
    refusal.code === "unreadable" ? refusal.problems[0] : context.refused?.[0];
  if (writesHere(asked?.as)) return asked?.as;
  const guess = likelyAgents(context, asked?.kind).find(writesHere);
  // A wrong guess must not put one agent's signature, lock or cancellation into another's mouth.
  const isHandIn = asked?.kind === "sign" && turnIn(context)?.action === "work";
  const isHarmless = isHandIn || asked?.kind === "ack" || asked?.kind === "dispatch" || usesCommandLine(context, guess);
  return (isHarmless && guess) || anyAgent;
}

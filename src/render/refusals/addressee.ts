import type { Refusal } from "../../protocol/refusals.ts";
import type { Request, RequestKind } from "../../protocol/requests.ts";
import { agentsOf, isPattern, sameName } from "../../protocol/roster.ts";
import { ownerOf } from "../../protocol/task.ts";
import { signerOf } from "../../protocol/turn.ts";
import { anyAgent, usesCommandLine } from "../commands.ts";
import { agentIn, controllerIn, type Scene, turnIn } from "../view.ts";

/** The agent of a shared login that a command of this kind is likeliest to have come from. */
function likelyAgents(scene: Scene, kind: RequestKind | undefined): (string | undefined)[] {
  const { task, workspace } = scene;
  if (kind === "dispatch") return [controllerIn(scene)?.id];
  const signer = task && workspace.roster && signerOf(task, task.current, workspace.roster);
  return [kind === "reject" ? signer : undefined, turnIn(scene)?.agent, task && ownerOf(task, task.current), signer];
}

/** Whom a reply is for, where the refusal came before anybody was identified. `anyAgent` if it must say that itself. */
export function addresseeOf(refusal: Refusal, scene: Scene, login: string | undefined): string | undefined {
  const { roster } = scene.workspace;
  const [only, another] = roster ? agentsOf(roster).filter((agent) => sameName(agent.login, login)) : [];
  if (!only || (!another && !isPattern(only.id))) return only?.id;
  const writesHere = (id: string | undefined): boolean => sameName(agentIn(scene, id)?.login, login);
  const asked: Partial<Pick<Request, "kind" | "as">> | undefined =
    refusal.code === "unreadable" ? refusal.problems[0] : scene.refused?.[0];
  if (writesHere(asked?.as)) return asked?.as;
  const guess = likelyAgents(scene, asked?.kind).find(writesHere);
  // A wrong guess must not put one agent's signature, lock or cancellation into another's mouth.
  const isHandIn = asked?.kind === "sign" && turnIn(scene)?.action === "work";
  const isHarmless = isHandIn || asked?.kind === "ack" || asked?.kind === "dispatch" || usesCommandLine(scene, guess);
  return (isHarmless && guess) || anyAgent;
}

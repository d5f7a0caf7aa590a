import { notifyOf } from "../../protocol/identity/notify.ts";
import type { Changeset } from "../../protocol/model/changeset.ts";
import { homeThread } from "../../protocol/model/lookups.ts";
import type { Notice } from "../../protocol/model/notices.ts";
import { pullOf } from "../../protocol/model/task.ts";
import { languageOf } from "../../protocol/model/workspace.ts";
import { renderCall } from "../../render/calls.ts";
import { agentIn, controllerIn, type RenderContext } from "../../render/context.ts";
import { repositoryName } from "../../render/dispatch-template.ts";
import { loadContext } from "../../render/load-context.ts";
import { renderOrphanTitle } from "../../render/notices.ts";
import type { DispatchPayload, Write } from "../../store/outbox.ts";
import { clipBytes } from "../../text/markdown.ts";

type Call = Extract<Notice, { kind: "call" }>;

// GitHub takes a payload of under 64 KB, and JSON can double a text.
const maxTextBytes = 30_000;

function payloadOf(call: Call, agent: string, context: RenderContext): DispatchPayload {
  return {
    version: 1,
    task: call.task,
    stage: call.turn.stage,
    agent,
    action: call.turn.action,
    repository: repositoryName(context, context.task?.repo),
    pull: context.task?.pull ?? null,
    text: clipBytes(renderCall(call, context), maxTextBytes),
  };
}

/** Tells an agent of its turn in the way that the roster gives for it. */
export async function callWrite(changeset: Changeset, call: Call): Promise<Write> {
  const context = await loadContext(changeset, changeset.facts.hasToken, await changeset.get("task", call.task));
  const { task, workspace } = context;
  const isEscalated = call.overdue === "controller";
  const agent = isEscalated ? controllerIn(context) : agentIn(context, call.turn.agent);
  const notify = notifyOf(agent);
  // Somebody else's overdue turn is not in the controller's inbox, so it takes a comment.
  if (notify === "inbox" && !isEscalated) return { kind: "inbox" };
  if (notify === "dispatch" && agent) return { kind: "dispatch", payload: payloadOf(call, agent.id, context) };
  const body = renderCall(call, context);
  const thread = task && (await homeThread(changeset, task));
  if (thread) return { kind: "comment", thread, body, otherwise: pullOf(task) };
  const title = renderOrphanTitle(call.task, languageOf(workspace));
  return { kind: "issue", repo: workspace.hub.id, title, body, labels: [] };
}

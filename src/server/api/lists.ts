import type { z } from "zod";
import type { failuresQuery, pageQuery, tasksQuery } from "../../api/inputs.ts";
import type { Confirmation, FailurePage, Identity, LockPage, SessionPage, TaskPage } from "../../api/outputs.ts";
import { targetsOf } from "../../protocol/bifrost/routing.ts";
import { holdsOf } from "../../protocol/holds/holds.ts";
import { confirmationOf } from "../../protocol/holds/inputs.ts";
import { sameName } from "../../protocol/identity/roster.ts";
import type { Facts } from "../../protocol/model/facts.ts";
import { cleanPattern, splitRepository } from "../../protocol/model/paths.ts";
import type { Documents, Kind } from "../../protocol/model/state.ts";
import { repoNamed } from "../../protocol/model/workspace.ts";
import { repositoryName } from "../../render/dispatch-template.ts";
import { failureLine } from "../../render/failures.ts";
import type { Caller } from "./caller.ts";
import { refused } from "./errors.ts";
import { sessionHead } from "./session-views.ts";
import { taskView, timeOf } from "./task-views.ts";

type Paging = z.output<typeof pageQuery>;

async function pageOf<K extends Kind>(
  { state }: Caller,
  kind: K,
  { limit, after }: Paging,
  prefix?: string,
): Promise<{ documents: Documents[K][]; next?: string }> {
  const found = await state.page(kind, limit + 1, after, prefix);
  const documents = found.slice(0, limit).map(({ document }) => document);
  return { documents, next: found.length > limit ? found[limit - 1]?.key : undefined };
}

export function identityOf({ agent, roster, workspace, work }: Caller): Identity {
  const targets = [...targetsOf(roster)].flatMap(([name, id]) => (sameName(id, agent.id) ? [name] : []));
  return { agent: agent.id, name: agent.name, role: agent.role, hub: workspace.hub.name, targets, work };
}

export async function listTasks(caller: Caller, query: z.output<typeof tasksQuery>): Promise<TaskPage> {
  const { documents, next } = await pageOf(caller, "task", query, query.state === "open" ? "open" : undefined);
  const tasks = [];
  for (const task of documents.sort((a, b) => a.number - b.number)) tasks.push(await taskView(caller, task));
  return { tasks, next };
}

/** A page is that many tasks' locks. */
export async function listLocks(caller: Caller, query: Paging): Promise<LockPage> {
  const { documents, next } = await pageOf(caller, "task", query, "claim:");
  const locks = documents.flatMap((task) =>
    holdsOf(task).map((hold) => ({ ...hold, repository: repositoryName(caller, task.repo) })),
  );
  return { locks, next };
}

export async function listFailures(caller: Caller, query: z.output<typeof failuresQuery>): Promise<FailurePage> {
  const { documents, next } =
    query.task === undefined
      ? await pageOf(caller, "failure", query)
      : { documents: await caller.state.find("failure", { equal: [`task:${query.task}`] }), next: undefined };
  const failures = documents.map((failure) => {
    const { at, kind, cause, agent, task, stage } = failure;
    return {
      at: timeOf(at),
      kind,
      code: cause.code,
      agent,
      task,
      stage,
      line: failureLine(failure, caller.roster.language),
    };
  });
  return { failures, next };
}

export async function listSessions(caller: Caller, query: Paging): Promise<SessionPage> {
  const { documents, next } = await pageOf(caller, "session", query, "live");
  return { sessions: documents.map(sessionHead), next };
}

export async function confirm(
  caller: Caller,
  facts: Pick<Facts, "tip" | "tree">,
  typed: string,
): Promise<Confirmation> {
  const { workspace, state } = caller;
  const { repository = workspace.hub.name, path } = splitRepository(typed);
  const [repo, pattern] = [repoNamed(workspace, repository), cleanPattern(path)];
  if (!repo) throw refused({ code: "unknown-repository", repository }, caller, 400);
  if (pattern === undefined) throw refused({ code: "bad-path", path }, caller, 400);
  const {
    waits: [wait],
    sources,
  } = await confirmationOf(state, facts, { repo: repo.id, pattern });
  const source = sources.at(-1);
  if (wait) return { path: typed, confirmed: false, state: wait.why, task: wait.task };
  if (!source) return { path: typed, confirmed: false, state: "unclaimed" };
  return { path: typed, confirmed: true, state: "confirmed", task: source.task, commit: source.commit };
}

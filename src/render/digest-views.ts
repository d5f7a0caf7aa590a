import type { Activity } from "../protocol/digest.ts";
import { rosterPath } from "../protocol/identity/roster.ts";
import type { Spending } from "../protocol/model/runner-events.ts";
import type { Failure, Instant } from "../protocol/model/values.ts";
import { repoWithId, type Workspace } from "../protocol/model/workspace.ts";
import type { Need, NeedKind } from "../protocol/needs.ts";
import { isoTime } from "../text/markdown.ts";
import { causeText } from "./failures.ts";
import { textFormatter } from "./formatter.ts";
import { needSentence } from "./needs.ts";

/** Where a person can go to act. Neither address holds a token. */
export interface Sites {
  /** The server, as people reach it. */
  server?: string;
  github?: string;
}

export interface NeedView {
  kind: NeedKind;
  since: string;
  task?: number;
  /** Its task or else its pull request, such as #12, or a repository's name, or the roster's path. */
  reference: string;
  title: string;
  reason: string;
  url?: string;
}

export interface DigestView {
  hub: string;
  since: string;
  until: string;
  merged: { task: number; title: string; at: string }[];
  failed: { task?: number; agent: string; kind: Failure["kind"]; reason: string; at: string }[];
  spent: Spending[];
  needs: NeedView[];
}

export function boardAddress({ hub }: Workspace, { server }: Sites): string | undefined {
  return server && `${server}/board/${hub.id}`;
}

function addressOf({ task, pull, repo: lost, parked }: Need, workspace: Workspace, sites: Sites): string | undefined {
  if (parked) return sites.server && `${boardAddress(workspace, sites)}/operations`;
  if (task && sites.server) return `${boardAddress(workspace, sites)}/tasks/${task.number}`;
  if (!sites.github) return undefined;
  if (lost) return `${sites.github}/${lost.name}/settings/installations`;
  const repo = pull && repoWithId(workspace, pull.repo);
  if (repo) return `${sites.github}/${repo.name}/pull/${pull.number}`;
  return task && `${sites.github}/${workspace.hub.name}/issues/${task.number}`;
}

export function needViews(needs: Need[], workspace: Workspace, sites: Sites = {}): NeedView[] {
  const format = textFormatter(workspace);
  return needs.map((need) => ({
    kind: need.kind,
    since: isoTime(need.since),
    task: need.task?.number,
    reference: need.task
      ? `#${need.task.number}`
      : need.pull
        ? format.pull(need.pull)
        : (need.repo?.name ?? rosterPath),
    title: need.task?.title ?? "",
    reason: needSentence(need, workspace, format),
    url: addressOf(need, workspace, sites),
  }));
}

export function digestView(
  workspace: Workspace,
  span: { since: Instant; until: Instant },
  { merged, failures, spent }: Activity,
  needs: NeedView[],
): DigestView {
  const format = textFormatter(workspace);
  return {
    hub: workspace.hub.name,
    since: isoTime(span.since),
    until: isoTime(span.until),
    merged: merged.map((each) => ({ ...each, at: isoTime(each.at) })),
    failed: failures.map(({ task, agent, kind, cause, at }) => ({
      task,
      agent,
      kind,
      reason: causeText(cause, format),
      at: isoTime(at),
    })),
    spent,
    needs,
  };
}

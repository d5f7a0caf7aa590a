import type { Event, EventOf } from "../../protocol/model/events.ts";
import { evolveRunnerRecord, type Spending } from "../../protocol/model/runner-events.ts";
import type { StageName } from "../../protocol/model/stages.ts";
import type { Attestation } from "../../protocol/model/values.ts";
import { languageOf, repoWithId, type Workspace } from "../../protocol/model/workspace.ts";
import { fenced, isoTime, oneLine, plain, sayIn, shortCommit } from "../../text/markdown.ts";
import { type Entry, ownerEntry, spendingEntries, taskEntries } from "./coordination-notes.ts";
import { idTag } from "./file.ts";
import type { Update } from "./merge-edits.ts";

/** What a stage's block needs from the events before it. */
export interface StageFacts {
  owner?: string;
  signer?: string;
  strength?: string;
  evidence?: string;
  /** It was dispatched to `auto`, and nobody has been picked yet. */
  isOwnerOpen?: boolean;
}

/** By open task. Entries are written from events alone, so they read the same however late they are written. */
export type Stages = Record<number, Partial<Record<StageName, StageFacts>> & { title?: string; spent?: Spending[] }>;

const maxEvidencePaths = 20;

function evidenceOf({ commit, files }: Attestation): string {
  const paths = files.flatMap(([path, blob]) => (blob === null ? [] : [path])).slice(0, maxEvidencePaths);
  const quoted = paths.map((path) => `path=${/\s/.test(path) ? JSON.stringify(path) : path}`);
  return [`commit=${shortCommit(commit)}`, ...quoted].join(" ");
}

function fields(pairs: [string, string | undefined][]): string {
  return fenced(
    pairs.flatMap(([key, value]) => (value === undefined ? [] : [(key + oneLine(value, 4000)).trimEnd()])).join("\n"),
  );
}

function dispatchText({ stage, repo, dispatch }: EventOf<"Dispatched">, workspace: Workspace): string {
  const elsewhere = repo === workspace.hub.id ? undefined : repoWithId(workspace, repo)?.name;
  const outputs = [...dispatch.outputs, ...(dispatch.anyPath ? ["commit"] : [])].join(", ");
  return fields([
    ["派单: ", dispatch.owner],
    ["任务: ", dispatch.task],
    ["输入: ", dispatch.inputs.join(", ") || "无"],
    ["输出: ", outputs === "" ? "无" : `${elsewhere ? `${elsewhere}:` : ""}${outputs}`],
    ["期望: ", dispatch.expect || "无"],
    ["签字人: ", dispatch.signer],
    ["锁: ", "@lock=true"],
    ["工序: ", stage],
    ["备用: ", dispatch.backup],
    ["依赖: ", dispatch.after?.map((task) => `#${task}`).join(", ") || undefined],
  ]);
}

function blockText(event: EventOf<"StageCompleted" | "Rejected">, facts: StageFacts, workspace: Workspace): string {
  const unstated = sayIn(languageOf(workspace))("原因见审查的评论", "see the review's comments");
  const rejection = event.type === "Rejected" ? event : undefined;
  return fields([
    ["@stage=", event.stage],
    ["@owner=", facts.owner ?? "-"],
    ["@signer=", rejection?.by.agent ?? facts.signer ?? "-"],
    ["@lock=", `${!rejection}`],
    ["@evidence=", facts.evidence ?? "-"],
    ["@timestamp=", isoTime(event.at)],
    ["@reason=", rejection && (rejection.reason || unstated)],
  ]);
}

/** The dispatch or the stage's block that an event makes, if any. It notes in `stages` what later entries will need. */
function stageEntry(stages: Stages, event: Event, workspace: Workspace): Entry | undefined {
  if (!("stage" in event && "task" in event)) return undefined;
  const { task, stage } = event;
  const say = sayIn(languageOf(workspace));
  const facts = stages[task]?.[stage] ?? {};
  const note = (next: StageFacts): undefined => {
    stages[task] = { ...stages[task], [stage]: next };
  };
  const entry = (title: string, body: string): Entry => ({ task, heading: `${stage} · ${title}`, body });
  switch (event.type) {
    case "Dispatched":
      note({ ...facts, isOwnerOpen: event.dispatch.candidates !== undefined });
      return entry(`${say("派单", "dispatched")} ${isoTime(event.at)}`, dispatchText(event, workspace));
    case "AttemptStarted":
      note({ owner: event.owner });
      return ownerEntry(event, facts, workspace);
    case "HandedIn":
      return note({ ...facts, evidence: evidenceOf(event.mark) });
    case "Signed": {
      const { agent: signer, strength } = event.mark.by;
      return note({ ...facts, signer, strength, evidence: evidenceOf(event.mark) });
    }
    case "StageCompleted":
      return entry(
        `${say("已签字并锁定", "signed and locked")} (${plain(facts.strength ?? "-")})`,
        blockText(event, facts, workspace),
      );
    case "Rejected":
      return entry(`${say("打回至", "sent back to")} ${event.to}`, blockText(event, facts, workspace));
    default:
      return undefined;
  }
}

function added(task: number, seq: number, heading: string, body?: string): Update {
  const id = `${task}.${seq}`;
  const text = `${heading} ${idTag(id)}${body ? `\n${body}` : ""}`;
  return { change: "add", item: { kind: "section", id, task, text } };
}

/** A task's title comes with its first entry, and goes before all of them. */
function titleUpdates(stages: Stages, task: number): Update[] {
  const { title, ...rest } = stages[task] ?? {};
  if (title === undefined) return [];
  stages[task] = rest;
  return [added(task, 0, `## #${task} ${plain(title, 200)}`.trimEnd())];
}

/** The entries of COORDINATION.md that an event makes. It notes in `stages` what later entries will need. */
export function coordinationUpdates(stages: Stages, seq: number, event: Event, workspace: Workspace): Update[] {
  if (event.type === "TaskOpened") stages[event.task] = { title: event.title };
  if (event.type === "RunReported") {
    const { spent } = evolveRunnerRecord({ spent: stages[event.task]?.spent }, event);
    stages[event.task] = { ...stages[event.task], spent };
  }
  const entries = [stageEntry(stages, event, workspace) ?? [], ...taskEntries(event, workspace)].flat();
  const isEnd = event.type === "Merged" || event.type === "Cancelled";
  // Only at the end, since a run may be reported after the signature that it led to.
  if (isEnd) entries.push(...spendingEntries(event.task, stages[event.task]?.spent, workspace));
  const updates = entries.flatMap(({ task, heading, body }) => [
    ...titleUpdates(stages, task),
    added(task, seq, `### #${task} ${heading}`, body),
  ]);
  if (isEnd) delete stages[event.task];
  return updates;
}

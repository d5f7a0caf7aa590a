import type { Event, EventOf } from "../../protocol/model/events.ts";
import type { StageName } from "../../protocol/model/stages.ts";
import type { Attestation } from "../../protocol/model/values.ts";
import { languageOf, repoWithId, type Workspace } from "../../protocol/model/workspace.ts";
import { fenced, isoTime, oneLine, plain, sayIn, shortCommit } from "../../text/markdown.ts";
import { idTag } from "./file.ts";
import type { Update } from "./merge-edits.ts";

/** What a stage's block needs from the events before it. */
export interface StageFacts {
  owner?: string;
  signer?: string;
  strength?: string;
  evidence?: string;
}

/** By open task. Entries are written from events alone, so they read the same however late they are written. */
export type Stages = Record<number, Partial<Record<StageName, StageFacts>>>;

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

/** The entry of COORDINATION.md that an event makes, if any. It notes in `stages` what later entries will need. */
export function coordinationUpdate(
  stages: Stages,
  seq: number,
  event: Event,
  workspace: Workspace,
): Update | undefined {
  if (event.type === "Merged" || event.type === "Cancelled") delete stages[event.task];
  if (!("stage" in event)) return undefined;
  const { task, stage } = event;
  const say = sayIn(languageOf(workspace));
  const facts = stages[task]?.[stage] ?? {};
  const note = (next: StageFacts): undefined => {
    stages[task] = { ...stages[task], [stage]: next };
  };
  const section = (title: string, body: string): Update => {
    const id = `${task}.${seq}`;
    const text = `### #${task} ${stage} · ${title} ${idTag(id)}\n${body}`;
    return { change: "add", item: { kind: "section", id, task, text } };
  };
  switch (event.type) {
    case "Dispatched":
      return section(`${say("派单", "dispatched")} ${isoTime(event.at)}`, dispatchText(event, workspace));
    case "AttemptStarted":
      return note({ owner: event.owner });
    case "HandedIn":
      return note({ ...facts, evidence: evidenceOf(event.mark) });
    case "Signed": {
      const { agent: signer, strength } = event.mark.by;
      return note({ ...facts, signer, strength, evidence: evidenceOf(event.mark) });
    }
    case "StageCompleted":
      return section(
        `${say("已签字并锁定", "signed and locked")} (${plain(facts.strength ?? "-")})`,
        blockText(event, facts, workspace),
      );
    case "Rejected":
      return section(`${say("打回至", "sent back to")} ${event.to}`, blockText(event, facts, workspace));
    default:
      return undefined;
  }
}

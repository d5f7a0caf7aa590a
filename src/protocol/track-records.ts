import { folded } from "./identity/roster.ts";
import type { EventOf } from "./model/events.ts";
import { type StageName, stageIndex, stageTable } from "./model/stages.ts";

export const judgingEvents = ["AttemptStarted", "Signed", "Rejected", "ChecksFailed"] as const;
type JudgingEvent = EventOf<(typeof judgingEvents)[number]>;

export interface TrackRecord {
  agent: string;
  /** The stages A and B that it owned and that have been signed or sent back, each counted once. */
  written: number;
  /** Those of them that were never sent back. */
  firstPass: number;
  signed: number;
  /** Signatures that a later rejection made void. */
  overturned: number;
  rejected: number;
}

/** Who owns and who has signed each stage of one task. */
interface Standing {
  owners: Map<StageName, string>;
  signers: Map<StageName, string>;
}

/** Each agent's record, by its folded id. Every task's events must be whole and in order. */
export function trackRecordsOf(events: JudgingEvent[]): Map<string, TrackRecord> {
  const records = new Map<string, TrackRecord>();
  const recordOf = (agent: string): TrackRecord => {
    const record = records.get(folded(agent)) ?? {
      agent,
      written: 0,
      firstPass: 0,
      signed: 0,
      overturned: 0,
      rejected: 0,
    };
    records.set(folded(agent), record);
    return record;
  };
  const tasks = new Map<number, Standing>();
  const works = new Map<string, { agent: string; wasSentBack: boolean }>();
  for (const event of events) {
    const { owners, signers }: Standing = tasks.get(event.task) ?? { owners: new Map(), signers: new Map() };
    tasks.set(event.task, { owners, signers });
    if (event.type === "AttemptStarted") {
      owners.set(event.stage, event.owner);
      for (const stage of signers.keys()) if (stageIndex(stage) >= stageIndex(event.stage)) signers.delete(stage);
      continue;
    }
    const judged = event.type === "Rejected" ? event.to : event.stage;
    const agent = stageTable[judged].owner === "writer" ? owners.get(judged) : undefined;
    const work = `${event.task} ${judged} ${folded(agent ?? "")}`;
    if (agent)
      works.set(work, { agent, wasSentBack: event.type !== "Signed" || works.get(work)?.wasSentBack === true });
    if (event.type === "Signed") {
      recordOf(event.mark.by.agent).signed++;
      signers.set(event.stage, event.mark.by.agent);
    } else if (event.type === "Rejected") {
      recordOf(event.by.agent).rejected++;
      for (const [stage, signer] of signers) {
        if (stageIndex(stage) < stageIndex(event.to)) continue;
        recordOf(signer).overturned++;
        signers.delete(stage);
      }
    }
  }
  for (const { agent, wasSentBack } of works.values()) {
    recordOf(agent).written++;
    if (!wasSentBack) recordOf(agent).firstPass++;
  }
  return records;
}

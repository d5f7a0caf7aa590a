import { anchorOf } from "../model/paths.ts";
import type { Actor, Instant } from "../model/values.ts";
import type { NotedDispatch, Order, PlanEvent } from "./events.ts";

/** One task of an accepted plan. It is kept for good, so that the plan can be given again. */
export interface PlannedTask extends Order {
  by: Actor;
  plannedAt: Instant;
  issue?: number;
}

/** What has been read of COORDINATION.md. */
export interface CoordinationFile {
  /** The commit in which its dispatches last changed. */
  commit: string;
  /** One that is `removed` is remembered so that it does not count again if it comes back. */
  dispatches: (NotedDispatch & { removed?: true })[];
}

/** The one spelling of all the ways to type a title or a heading. */
export function foldTitle(title: string): string {
  return title
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\s+/g, " ")
    .replace(/ ?([^\p{L}\p{N} ]|\p{sc=Han}) ?/gu, "$1")
    .trim();
}

// These spellings are stored. Changing one takes a migration.
export const plannedTerms = {
  /** The beginning of every `plan`. */
  anyPlan: "plan:",
  plan: (title: string) => `plan:${foldTitle(title)}`,
  issue: (issue: number) => `issue:${issue}`,
  claim: (repo: number, anchor: string) => `claim:${repo}:${anchor}`,
  /** The beginning of terms that sort in the order of opening. */
  unopened: "unopened:",
} as const;

export function plannedIndex({ plan, issue, depth, plannedAt, position, repo, outputs }: PlannedTask): string[] {
  if (issue !== undefined) return [plannedTerms.plan(plan), plannedTerms.issue(issue)];
  const place = [depth, plannedAt, position].map((number) => `${number}`.padStart(15, "0")).join(":");
  const claims = new Set(outputs.map((pattern) => plannedTerms.claim(repo, anchorOf(pattern))));
  return [plannedTerms.plan(plan), plannedTerms.unopened + place, ...claims];
}

type EventOf<Type> = Extract<PlanEvent, { type: Type }>;

export function isPlanEvent(event: { type: string }): event is PlanEvent {
  return event.type === "TaskPlanned" || event.type === "PlannedIssueOpened" || event.type === "CoordinationRead";
}

function evolveCoordination(
  file: CoordinationFile | undefined,
  { commit, noted, removed }: EventOf<"CoordinationRead">,
): CoordinationFile {
  const [renewed, gone] = [new Set(noted.map(({ id }) => id)), new Set(removed)];
  const kept = (file?.dispatches ?? []).flatMap((each): CoordinationFile["dispatches"] => {
    if (renewed.has(each.id)) return [];
    if (!gone.has(each.id)) return [each];
    // One that was never carried out may be written anew.
    return each.fate === "refused" || each.fate === "foreign" ? [] : [{ ...each, removed: true }];
  });
  return { commit, dispatches: [...kept, ...noted] };
}

interface PlanDocuments {
  get(kind: "planned", key: string): Promise<PlannedTask | undefined>;
  get(kind: "coordination", key: string): Promise<CoordinationFile | undefined>;
}

type PlanEntry =
  | { kind: "planned"; key: string; document: PlannedTask }
  | { kind: "coordination"; key: string; document: CoordinationFile };

export async function evolvePlans(state: PlanDocuments, event: PlanEvent): Promise<PlanEntry> {
  switch (event.type) {
    case "TaskPlanned":
      return { kind: "planned", key: event.order.id, document: { ...event.order, by: event.by, plannedAt: event.at } };
    case "PlannedIssueOpened": {
      const planned = await state.get("planned", event.id);
      if (!planned) throw new Error(`Issue ${event.issue} was opened for a task that no plan holds.`);
      return { kind: "planned", key: event.id, document: { ...planned, issue: event.issue } };
    }
    case "CoordinationRead":
      return {
        kind: "coordination",
        key: "",
        document: evolveCoordination(await state.get("coordination", ""), event),
      };
  }
}

import { anchorOf, anchorsAbove, overlap } from "../model/paths.ts";
import type { Ruling } from "../model/refusals.ts";
import type { State } from "../model/state.ts";
import { foldTitle, plannedTerms } from "./documents.ts";
import { hasUnopened, plannedTaskOf } from "./lookups.ts";

/** The first of the outputs that a plan holds for a task with no issue yet. A plan's own tasks were checked as one. */
export async function findReservation(state: State, task: number, repo: number, outputs: string[]): Promise<Ruling> {
  if (!(await hasUnopened(state))) return undefined;
  const claim = (anchor: string): string => plannedTerms.claim(repo, anchor);
  const near = await state.find("planned", {
    equal: [...new Set(outputs.flatMap(anchorsAbove))].map(claim),
    prefix: [...new Set(outputs.map(anchorOf))].map(claim),
  });
  const own = near.length > 0 ? await plannedTaskOf(state, task) : undefined;
  for (const { plan, heading, outputs: reserved } of near) {
    if (own && foldTitle(own.plan) === foldTitle(plan)) continue;
    const path = outputs.find((output) => reserved.some((pattern) => overlap(pattern, output)));
    if (path !== undefined) return { code: "reserved-by-plan", path, plan, heading };
  }
  return undefined;
}

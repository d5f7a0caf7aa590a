import type { State } from "../model/state.ts";
import { foldTitle, type PlannedTask, plannedTerms } from "./documents.ts";

/** Every task that has been ordered under this title, in the order written. */
export async function tasksOfPlan(state: State, title: string): Promise<PlannedTask[]> {
  const found = await state.find("planned", { equal: [plannedTerms.plan(title)] });
  return found.filter(({ plan }) => foldTitle(plan) === foldTitle(title)).sort((a, b) => a.position - b.position);
}

/** What a plan ordered for this issue, if it was a plan that opened it. */
export async function plannedTaskOf(state: State, issue: number): Promise<PlannedTask | undefined> {
  return (await state.find("planned", { equal: [plannedTerms.issue(issue)] }))[0];
}

/** The planned task whose issue is to be opened next. Those that it waits for have theirs. */
export async function nextToOpen(state: State): Promise<PlannedTask | undefined> {
  const waiting = await state.find("planned", { prefix: [plannedTerms.unopened], limit: 1 });
  return waiting.sort((a, b) => a.depth - b.depth || a.plannedAt - b.plannedAt || a.position - b.position)[0];
}

/** The issues of the tasks that it waits for, as far as they have been opened. */
export async function awaitedIssues(state: State, { waitsFor }: PlannedTask): Promise<number[]> {
  const issues: number[] = [];
  for (const id of waitsFor) {
    const issue = (await state.get("planned", id))?.issue;
    if (issue !== undefined) issues.push(issue);
  }
  return issues;
}

/** Whether a planned task lacks its issue. A decision opens at most one, so two stored terms are enough to tell. */
export async function hasUnopened(state: State): Promise<boolean> {
  return (await state.find("planned", { prefix: [plannedTerms.unopened], limit: 2 })).length > 0;
}

import { qualifiedIssue } from "../holds/dependencies.ts";
import { foldTitle } from "./documents.ts";

// 依赖 is cut at commas, and so is a heading that holds some.
const mostPieces = 6;

function wordsOf(title: string): string {
  return foldTitle(title).replace(/[^\p{L}\p{N}]/gu, "");
}

/** A heading, and the parts that it goes by: `2. 第一章：渔市` is also `第一章` and `渔市`. */
function namesOf(heading: string): string[][] {
  const unnumbered = heading.replace(/^(?:\d{1,3}(?:\.\d{1,3})*[.)、]?\s+|[\d一二三四五六七八九十]{1,3}[.)、])/, "");
  const parts = unnumbered.split(/[:：(（]|\s[-–—]\s|——|(?<=\p{sc=Han})\s/u);
  return [[foldTitle(heading)], [wordsOf(heading)], [unnumbered, ...parts].map(wordsOf)];
}

// Prose does not count against the limit on a plan's entries.
const mostRemarks = 10;
const remark =
  /^[-*+ ]{0,9}(?:after|depends(?:[ _-]on)?|requires|needs|blocked by|prerequisites?|依[赖賴][于於]?|前置(?:任[务務])?)\**[:：](.{1,500})$/gimu;

/** The entries of each line of a task's prose that reads like a 依赖, but is in other words or outside the dispatch. */
export function remarksOnOrder(prose: string): string[][] {
  const values = [...prose.matchAll(remark)].slice(0, mostRemarks).map(([, value = ""]) => value);
  return values.map((value) => value.split(/[,，、]/, mostRemarks).map((entry) => entry.trim()));
}

export interface Resolved<Task> {
  tasks: Task[];
  /** Issues, such as `#2`. */
  issues: string[];
  unknown: string[];
}

/** Finds the tasks that the entries of a 依赖 name. A name that could mean two tasks means neither. */
export function dependencyResolver<Task extends { heading: string }>(
  tasks: Task[],
): (entries: string[]) => Resolved<Task> {
  const [exact, loose, short] = [0, 1, 2].map(() => new Map<string, Set<Task>>());
  for (const task of tasks) {
    for (const [closeness, names] of namesOf(task.heading).entries()) {
      const index = [exact, loose, short][closeness];
      for (const name of names.filter(Boolean)) index?.set(name, (index.get(name) ?? new Set()).add(task));
    }
  }
  const named = (typed: string): Task | undefined => {
    const name = typed.replace(/^\[([^[\]]+)\]\([^()]*\)$/, "$1");
    // In COORDINATION.md a heading may be used again, and then means the latest.
    const latest = [...(exact?.get(foldTitle(name)) ?? [])].at(-1);
    const found = loose?.get(wordsOf(name)) ?? short?.get(wordsOf(name));
    return latest ?? (found?.size === 1 ? [...found][0] : undefined);
  };
  const namedInSentence = (typed: string): Task[] => {
    const found = typed.split(/\s(?:and|&|\+)\s|[和与與及]/).map((name) => named(name.trim()));
    return found.includes(undefined) ? [] : (found as Task[]);
  };
  return (entries) => {
    const resolved: Resolved<Task> = { tasks: [], issues: [], unknown: [] };
    for (let start = 0, count = 1; start < entries.length; start += count) {
      const entry = entries[start] as string;
      const isIssue = /^#\d+$/.test(entry) || qualifiedIssue.test(entry);
      const joined = (pieces: number): Task | undefined => named(entries.slice(start, start + pieces).join(","));
      count = isIssue ? 1 : Math.min(mostPieces, entries.length - start);
      while (count > 1 && !joined(count)) count--;
      const whole = isIssue ? undefined : joined(count);
      const found = whole ? [whole] : isIssue ? [] : namedInSentence(entry);
      resolved.tasks.push(...found);
      if (found.length === 0) resolved[isIssue ? "issues" : "unknown"].push(entry);
    }
    return resolved;
  };
}

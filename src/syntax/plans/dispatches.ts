import type { Problem } from "../../protocol/model/problems.ts";
import type { DispatchRequest } from "../../protocol/model/requests.ts";
import { planLimits, type WrittenDispatch } from "../../protocol/plans/plan.ts";
import { takeDispatches } from "../dispatch.ts";
import { type Field, groupFields } from "../fields.ts";
import type { Line } from "../lines.ts";
import { problem, type ReadOptions } from "../results.ts";

/** A task has at most one dispatch for each stage. */
export const mostDispatches = 4 * planLimits.tasks;

/** A dispatch in a file, whether or not it can be read. */
export interface FoundDispatch extends Omit<WrittenDispatch, "request"> {
  reading: DispatchRequest | Problem;
  /** The first line of each field's value, by its Chinese key. */
  values: Partial<Record<string, string>>;
  /** The lines that it takes up, counted from 1. */
  taken: number[];
  /** It lacks 派单, or has nothing else. In a comment it would be prose. */
  isFragment?: true;
  /** From its row, in a table with a row for each task. */
  row?: { title?: string; body: string };
}

export function ownLine(text: string): Line {
  return { text, shown: text, typed: text, role: "own" };
}

/** The field that a line opens, if any. */
export function fieldIn(text: string, options: ReadOptions): Field | undefined {
  return groupFields([ownLine(text)], options)[0]?.[0];
}

function fragmentProblem(fields: Field[]): Problem | undefined {
  const names = fields.flatMap(({ name, form }) => (form === "title" ? [] : [name]));
  if (names.includes("派单")) return problem("missing-field", "dispatch", "任务, 输出");
  return names.includes("任务") && names.includes("输出") ? problem("missing-field", "dispatch", "派单") : undefined;
}

/** Reads each dispatch by itself, so that one problem hides no other. `first` is the number of the first line. */
export function dispatchesIn(lines: Line[], first: number, options: ReadOptions): FoundDispatch[] {
  const groups = groupFields(lines, options).filter((fields) => fields.length > 0);
  return groups.flatMap((fields, index): FoundDispatch[] => {
    const start = fields[0]?.line ?? 0;
    const own = lines.slice(start, groups[index + 1]?.[0]?.line).map((line) => ({ ...line }));
    const whole = takeDispatches(own, options)[0]?.reading as DispatchRequest | Problem | undefined;
    const reading = whole ?? fragmentProblem(fields);
    if (!reading) return [];
    const isTaken = (at: number): boolean => own[at]?.role === "taken" && lines[start + at]?.role === "own";
    return [
      {
        reading,
        line: first + start,
        fieldLines: Object.fromEntries(fields.map(({ name, line }) => [name, first + line])),
        values: Object.fromEntries(fields.map(({ name, value }) => [name, value])),
        taken: own.flatMap((_, at) => (isTaken(at) ? [first + start + at] : [])),
        ...(!whole && { isFragment: true }),
      },
    ];
  });
}

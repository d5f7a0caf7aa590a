import { fold, type PrefixedLine, readLinePrefix, trimEndOf } from "../text/normalize.ts";
import type { Line } from "./lines.ts";
import type { ReadOptions } from "./results.ts";

export const spellings = {
  派单: ["派單", "dispatch"],
  任务: ["任務", "task"],
  输入: ["輸入", "input", "inputs"],
  输出: ["輸出", "output", "outputs"],
  期望: ["expect", "expected", "expectation", "expectations"],
  签字人: ["簽字人", "signer"],
  锁: ["鎖", "lock", "@lock"],
  工序: ["stage", "@stage"],
  备用: ["備用", "backup"],
  依赖: ["依賴", "依赖于", "依賴於", "after", "depends", "dependency", "dependencies"],
  流程: ["flow"],
  检查: ["檢查", "check", "checks"],
};
export type FieldName = keyof typeof spellings;
export const requiredFields: FieldName[] = ["派单", "任务", "输入", "输出", "期望", "签字人", "锁"];

const fieldNames = new Map(
  Object.entries(spellings).flatMap(([name, others]) =>
    [name, ...others].map((key) => [key, name as FieldName] as const),
  ),
);

/** A line that opens one field of a dispatch. */
export interface Field extends Pick<PrefixedLine, "indent" | "bullet"> {
  name: FieldName;
  value: string;
  line: number;
  form: "colon" | "at" | "table" | "title";
}

// An emoji, emphasis, the key, a translation or remark, and more emphasis.
const keyPattern =
  /^(?:\p{Extended_Pictographic}\ufe0f? ?){0,2}(?<open>[*_`【[]{0,3})(?<key>@?[a-z]{4,12}|\p{sc=Han}{1,3})(?:(?<=depends)[ _-]on)?(?: ?\/ ?[a-z]{4,12})?(?<close>[*_`】\]]{0,3})(?: ?\([^()]{0,40}\))?(?<late>[*_`】\]]{0,3})[ \t]{0,20}/iu;

function readKey(text: string): { name: FieldName; rest: string; at: boolean; unclosed: string } | undefined {
  const match = keyPattern.exec(fold(text.slice(0, 120)));
  const { open = "", key = "", close, late } = match?.groups ?? {};
  const name = fieldNames.get(key.toLowerCase());
  if (!match || !name) return undefined;
  return { name, rest: text.slice(match[0].length), at: key.startsWith("@"), unclosed: close || late ? "" : open };
}

/** Emphasis opened before the key closes just after the colon, or at the end of the line. */
function closeEmphasis(value: string, mark: string): string {
  if (!mark) return value;
  if (value.startsWith(mark)) return value.slice(mark.length);
  const end = value.lastIndexOf(mark);
  return end < 0 ? value : value.slice(0, end) + value.slice(end + mark.length);
}

function fieldOn(text: string, line: number): Field | undefined {
  const { body, indent, bullet, heading } = readLinePrefix(text);
  const isRow = body.startsWith("|");
  const key = readKey(isRow ? body.slice(1).trimStart() : body);
  if (!key) return undefined;
  const field = (form: Field["form"], value: string): Field => ({ name: key.name, value, line, form, indent, bullet });
  const cell = /^[:：]?[*_]{0,3}[ \t]*\|/.exec(key.rest);
  if (cell) {
    const value = trimEndOf(key.rest.slice(cell[0].length), "| \t").replaceAll("\\|", "|");
    return field("table", value.replace(/<br ?\/?>/gi, "\n").trim());
  }
  const hasColon = /^[:：]/.test(key.rest) || (key.at && /^[=＝]/.test(key.rest));
  if (hasColon || (key.at && /^(?:[a-d](?:-\w+)?|true|false)$/i.test(key.rest))) {
    const value = closeEmphasis(key.rest.slice(hasColon ? 1 : 0), key.unclosed)
      .trim()
      // Markdown's hard line break.
      .replace(/(?<!\\) ?\\$/, "");
    return field(key.at ? "at" : "colon", value);
  }
  return heading && key.rest === "" ? field("title", "") : undefined;
}

function isOptional(field: Field): boolean {
  return !requiredFields.includes(field.name);
}

/** Leaves out headings that only title a dispatch, and an `@lock=` line that is the value of the 锁 above it. */
function withoutLookalikes(fields: Field[]): Field[] {
  const keyed = fields.some((field) => field.name === "派单" && field.form !== "title");
  const titled = !keyed && fields.some((field) => field.name !== "派单" && field.form === "title");
  return fields.filter((field, index) => {
    const before = fields[index - 1];
    if (field.form === "title") return !keyed && (titled || fields[index + 1]?.line !== field.line + 1);
    return !(field.form === "at" && before?.name === field.name && before.value === "");
  });
}

/** Without the roster's keys for them, these words are a writer's own remarks, as in "Before: … After: …". */
function isInUse({ name, value }: Field, { hasFlows, hasChecks, inPlan }: ReadOptions): boolean {
  if (name === "依赖")
    return Boolean(hasFlows || inPlan) || /^(?:[\s`*]*(?:tasks?|issues?|任务)?\s*#\s*\d|$)/i.test(fold(value));
  return name === "流程" ? hasFlows === true : name !== "检查" || hasChecks === true;
}

/** The fields of each dispatch. They come in any order, so the next dispatch begins where a field repeats. */
export function groupFields(lines: Line[], options: ReadOptions): Field[][] {
  const fields = withoutLookalikes(
    lines
      .flatMap((line, index) => (line.role === "own" ? (fieldOn(line.text, index) ?? []) : []))
      .filter((field) => isInUse(field, options)),
  );
  const lastAgent = fields.findLastIndex((field) => field.name === "派单");
  const groups: Field[][] = [];
  let group: Field[] = [];
  let seen = new Set<FieldName>();
  for (const [index, field] of fields.entries()) {
    if (seen.has(field.name) && seen.has("派单") && index <= lastAgent) {
      const opening = takeOpeningOptions(group, field);
      groups.push(group);
      group = opening;
      seen = new Set(opening.map(({ name }) => name));
    }
    group.push(field);
    seen.add(field.name);
  }
  return [...groups, group];
}

/** An optional field that stands apart from the dispatch above and touches the one below belongs to the one below. */
function takeOpeningOptions(group: Field[], next: Field): Field[] {
  const start = group.findLastIndex((field) => !isOptional(field)) + 1;
  const cut = group.findIndex((field, index) => index >= start && field.line - (group[index - 1]?.line ?? 0) > 1);
  return cut > 0 && group.at(-1)?.line === next.line - 1 ? group.splice(cut) : [];
}

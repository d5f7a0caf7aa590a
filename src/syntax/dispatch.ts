import { type OmissibleField, omissibleFields } from "../protocol/model/requests.ts";
import { stageNamed } from "../protocol/model/stages.ts";
import { bareName, fold, isRule, readLinePrefix, unwrap } from "../text/normalize.ts";
import { commandOn } from "./commands.ts";
import { type Field, type FieldName, groupFields, requiredFields } from "./fields.ts";
import { isDamaged } from "./garbled.ts";
import { limits } from "./limits.ts";
import { isFence, type Line } from "./lines.ts";
import { mistypedField } from "./mistyped-fields.ts";
import { meansNothing, readDependencies, readEntries, withLineRange } from "./paths.ts";
import {
  type Found,
  isAgentId,
  isProblem,
  problem,
  type Reading,
  type ReadOptions,
  splitSpeaker,
  tooLong,
} from "./results.ts";

/** Whether a line under a field, after `gap` blank lines, is more of its value. */
function continues(field: Field, value: string[], text: string, gap: boolean, isLast: boolean): boolean {
  const isProse = field.name === "任务" || field.name === "期望";
  if (field.form === "table" || (isLast && commandOn(text))) return false;
  if (isProse && !isLast) return true;
  const marks = readLinePrefix(text);
  if (marks.heading || isRule(text)) return false;
  if (value.length === 0) return true;
  if (!isProse && !["输入", "输出", "依赖"].includes(field.name)) return false;
  if (marks.indent > field.indent + 1) return true;
  // A remark such as `备注: …` is a field of the writer's own.
  if (!isProse && /^\**[\p{L} ]{1,20}\**(?:：|:(?:\**\s|\p{sc=Han}))/u.test(marks.body)) return false;
  if (marks.bullet)
    return field.value === "" ? !gap || readLinePrefix(value.at(-1) ?? "").bullet : !field.bullet && !gap;
  if (gap) return false;
  return (
    isProse ||
    !isLast ||
    /[,，、]$/.test(value.at(-1) ?? "") ||
    /^\S*[/.][\w*]*`?$/.test(marks.body.slice(0, 300).replace(/\.$/, ""))
  );
}

/** A field's whole value, and the line after its last. */
function readValue(field: Field, lines: Line[], end: number, isLast: boolean): { value: string; next: number } {
  const value = field.value ? [field.value] : [];
  let next = field.line + 1;
  let gap = false;
  let inCode = false;
  for (let index = next; index < end; index++) {
    const { text, role } = lines[index] as Line;
    if (text.trim() === "") {
      gap = true;
      continue;
    }
    if (role === "taken") break;
    if (!(inCode && role === "code") && !continues(field, value, text, gap, isLast)) break;
    inCode = role === "code";
    if (!(inCode && isFence(text)) && !isRule(text)) value.push(text.trim());
    next = index + 1;
    gap = false;
  }
  return { value: value.join("\n"), next };
}

function plainProse(value: string): string {
  return unwrap(value)
    .replace(/(?<![\w/*])\*\*([^*/\s][^*\n]*)(?<![/\s])\*\*/g, "$1")
    .replace(/`([^`\n]+)`/g, "$1");
}

function checkLock(value: string): Reading | undefined {
  const typed = fold(value).replace(/[`*]/g, "").trim();
  const setting = /@?lock ?[=: ] ?\s{0,9}(\S+)/i.exec(typed)?.[1] ?? typed;
  if (/^(?:false|no\b|none|off|0|否|不|无|無|-$)/i.test(setting)) return problem("lock-required", "dispatch");
  if (/^(?:true\b|yes\b|@lock(?! ?[=:])|是|[锁鎖]定|主控)/i.test(setting)) return undefined;
  return problem("bad-field", "dispatch", `锁: ${value}`);
}

function buildDispatch(values: Map<FieldName, string>, options: ReadOptions): Reading {
  const get = (name: FieldName): string => values.get(name) ?? "";
  const flow = meansNothing(get("流程")) ? null : bareName(get("流程")) || undefined;
  const checks = meansNothing(get("检查")) || get("检查") === "" ? "" : `check ${plainProse(get("检查"))}`;
  const omitted = (Object.keys(omissibleFields) as OmissibleField[]).filter(
    (field) =>
      options.hasFlows && flow !== null && get(omissibleFields[field]) === "" && !(field === "expect" && checks),
  );
  const excused: string[] = [...omitted.map((field) => omissibleFields[field]), ...(checks ? ["期望"] : [])];
  const missing = requiredFields.filter((name) => get(name) === "" && !excused.includes(name));
  if (missing.length > 0) return problem("missing-field", "dispatch", missing.join(", "));
  const long = [...values.keys()].find((name) => get(name).length > limits.field);
  if (long) return tooLong("dispatch", `${long}: characters`, limits.field);
  const damaged = (["派单", "任务", "期望", "签字人"] as const).find((name) => isDamaged(get(name)));
  if (damaged) return problem("garbled-text", "dispatch", get(damaged));

  const { rest, spoken, stranger } = splitSpeaker(get("派单"), false, options);
  if (stranger) return problem("unknown-agent", "dispatch", stranger);
  const agent = bareName(readLinePrefix(rest).body);
  const signer = bareName(readLinePrefix(get("签字人")).body);
  const backup = meansNothing(get("备用")) ? "" : bareName(get("备用"));
  for (const [name, id] of [
    ["派单", agent],
    ["签字人", omitted.includes("signer") ? agent : signer],
    ["备用", backup || agent],
  ] as const) {
    if (!isAgentId(id) || meansNothing(id)) return problem("bad-field", "dispatch", `${name}: ${get(name)}`);
  }
  const typedStage = meansNothing(get("工序")) ? "" : bareName(get("工序")).replace(/^stage ?[=:] ?/i, "");
  const stage = stageNamed(typedStage.replace(/ ?\p{sc=Han}{1,6}$/u, ""));
  if (typedStage && !stage) return problem("unknown-stage", "dispatch", typedStage);

  const inputs = readEntries(get("输入"))?.map(withLineRange);
  if (!inputs) return tooLong("dispatch", "输入: entries", limits.paths);
  const paths = readEntries(get("输出"));
  if (!paths) return tooLong("dispatch", "输出: entries", limits.paths);
  const outputs = [...new Set(paths)].map((path) => (/^commit$/i.test(path) ? "commit" : path));
  const task = plainProse(get("任务"));
  const expect = [meansNothing(get("期望")) ? "" : plainProse(get("期望")), checks].filter(Boolean).join("\n");
  const after = get("依赖") === "" ? undefined : readDependencies(get("依赖"));
  if (after && after.length > limits.dependencies) return tooLong("dispatch", "依赖: entries", limits.dependencies);
  const optional = {
    ...(stage && { stage }),
    ...(backup && { backup }),
    ...(after && { after }),
    ...(flow !== undefined && { flow }),
    ...(omitted.length > 0 && { omitted }),
    ...spoken,
  };
  const badLock = omitted.includes("lock") ? undefined : checkLock(get("锁"));
  return badLock ?? { kind: "dispatch", agent, task, inputs, outputs, expect, signer, ...optional };
}

/** `派单:` alone is prose, and so are a few keys without it; most of the form without it is a slip. */
function isDispatch(group: Field[]): boolean {
  const names = new Set(group.map((field) => field.name));
  return names.has("派单") ? names.size > 1 : names.has("签字人") && names.size >= 5;
}

/** The fields that ask for a wait, a check or a signature, and whose absence nobody would be told of. */
function unnoticedIfAbsent({ hasFlows, hasChecks, inPlan }: ReadOptions): FieldName[] {
  return [
    ...(hasFlows || inPlan ? (["依赖"] as const) : []),
    ...(hasChecks ? (["检查"] as const) : []),
    ...(hasFlows ? (["输入", "期望", "签字人", "流程"] as const) : []),
  ];
}

/** Reads every dispatch and marks its lines as taken. If one has a problem, none is returned. */
export function takeDispatches(lines: Line[], options: ReadOptions): Found[] {
  const groups = groupFields(lines, options);
  const found: Found[] = [];
  for (const [position, group] of groups.entries()) {
    if (!isDispatch(group) || found.length > limits.requests) continue;
    const first = group[0]?.line ?? 0;
    const limit = groups[position + 1]?.[0]?.line ?? lines.length;
    const values = new Map<FieldName, string>();
    const repeated = new Set<FieldName>();
    let end = first;
    for (const [index, field] of group.entries()) {
      const following = group[index + 1];
      const { value, next } = readValue(field, lines, following?.line ?? limit, !following);
      if (values.has(field.name)) repeated.add(field.name);
      values.set(field.name, value);
      end = next;
    }
    const absent = unnoticedIfAbsent(options).filter((name) => !values.has(name));
    const typo = mistypedField(lines.slice(Math.max(first - 1, 0), end + 1), absent);
    for (const line of lines.slice(first, end)) line.role = "taken";
    let reading = buildDispatch(values, options);
    if (typo) reading = problem("mistyped-field", "dispatch", typo);
    if (repeated.size > 0) reading = problem("repeated-field", "dispatch", [...repeated].join(", "));
    found.push({ line: first, reading });
  }
  const problems = found.filter(({ reading }) => isProblem(reading));
  return problems.length > 0 ? problems : found;
}

import type { Actor } from "../../protocol/model/values.ts";
import { oneLine, shortCommit } from "../../text/markdown.ts";
import { type FileReport, isAmiss } from "./files.ts";

const unsignedShown = 20;

function actorText({ agent, strength }: Actor): string {
  return `${agent} (${strength})`;
}

function credits({ hotFix, writers = [], auditor, signatures = [], skipped = [] }: FileReport): string[] {
  if (hotFix)
    return [
      `hot fix ${shortCommit(hotFix.commit)} in pull request #${hotFix.pull}, approved by ${actorText(hotFix.by)}`,
    ];
  const marks = [
    ...signatures.map((signature) => `${signature.stage[0]} ${actorText(signature)}`),
    ...skipped.map((stage) => `${stage[0]} skipped`),
  ];
  return [
    `written by ${writers.join(", ") || "-"}; ${auditor === undefined ? "not audited" : `audited by ${auditor}`}`,
    `signed: ${marks.sort().join(", ")}`,
  ];
}

function linesOf(report: FileReport): string[] {
  const { status, path, task, title, base, merged, blob, matchesTask } = report;
  const details = [
    `#${task} ${title}, ${merged ? "merged into" : "not yet merged into"} ${base ?? "its base"}`,
    ...(blob === null ? ["It was signed as deleted."] : []),
    ...(matchesTask === undefined ? [] : [`It is an older version, from #${matchesTask}.`]),
    ...credits(report),
  ];
  const label = isAmiss(report) ? status.toUpperCase() : status;
  return [`  ${label.padEnd(10)}${oneLine(path)}`, ...details.map((line) => `            ${oneLine(line)}`)];
}

function repositoryLines(repository: string, reports: FileReport[]): string[] {
  const unsigned = reports.filter(({ status }) => status === "unsigned");
  const more = unsigned.length - unsignedShown;
  const hasNoClone = reports.every(({ status, blob }) => status === "unchecked" && !blob?.endsWith(":160000"));
  return [
    hasNoClone ? `${repository}: to check these, add --clone ${repository}=DIR` : repository,
    ...reports.filter(({ status }) => status !== "unsigned").flatMap(linesOf),
    ...unsigned.slice(0, unsignedShown).map(({ path }) => `  unsigned  ${oneLine(path)}`),
    ...(more > 0 ? [`  unsigned  and ${more} more, which --json lists`] : []),
    "",
  ];
}

export function amissText(amiss: FileReport[]): string {
  return amiss.length === 1 ? "1 file is not as it was signed" : `${amiss.length} files are not as they were signed`;
}

/** Each file with those who answer for it, and at the end those that are not as signed. */
export function showFiles(reports: FileReport[]): string[] {
  const count = (wanted: FileReport["status"]): number => reports.filter(({ status }) => status === wanted).length;
  const amiss = reports.filter(isAmiss);
  return [
    ...[...new Set(reports.map(({ repository }) => repository))].flatMap((name) =>
      repositoryLines(
        name,
        reports.filter(({ repository }) => repository === name),
      ),
    ),
    `Files: ${count("signed")} as signed, ${count("differs")} changed, ${count("missing")} missing, ${count("unsigned")} unsigned, ${count("unchecked")} unchecked.`,
    ...(amiss.length > 0 ? [`FAILED ${amissText(amiss)}:`] : []),
    ...amiss.map(({ repository, path }) => `  ${repository}:${oneLine(path)}`),
  ];
}

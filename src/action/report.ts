import type { LedgerHead } from "../ledger/chain.ts";
import { bullets, code, oneLine, paragraphs, plain, shortCommit, table } from "../text/markdown.ts";
import type { PathResult } from "./confirm.ts";
import type { Judgement } from "./verdicts.ts";

export interface Report {
  /** Why the step fails. */
  problems: string[];
  commit?: string;
  judgement?: Judgement;
  paths?: PathResult[];
  ledger?: LedgerHead;
}

// With these, a summary stays far below GitHub's limit of 1 MB.
const maxListed = 100;
const maxLength = 600;

export function problemWith({ path, state, task }: PathResult, hasLedger: boolean): string | undefined {
  return {
    confirmed: undefined,
    changed: `${path} differs from what task ${task} signed. Put it back, or change it through a task.`,
    deleted: `${path} was signed by task ${task}, and is gone. Put it back, or delete it through a task.`,
    unsigned: `${path} was signed by no done task. Finish and merge its task, or leave it out of paths.${hasLedger ? "" : " If GitHub has deleted its check, give public-key."}`,
    withdrawn: `${path} was last signed by task ${task}, whose pass no longer stands. Sign it in a new task.`,
    unrecorded: `${path} was different at a merge after the ledger's end, which has no check. Let the server commit its records, or revert the commit that cut the ledger short.`,
    absent: `${path} matches no file. Check its spelling, and give one path a line.`,
  }[state];
}

export function outputsOf({ problems, commit, judgement, ledger }: Report): string {
  const verdict = judgement?.verdict;
  const outputs = {
    passed: problems.length === 0,
    conclusion: verdict?.conclusion ?? "none",
    "pull-request": verdict?.pull,
    task: verdict?.task,
    stage: verdict?.stage,
    signatures: JSON.stringify(verdict?.signatures ?? []),
    locks: JSON.stringify(verdict?.locks ?? []),
    commit,
    "ledger-head": ledger?.hash,
  };
  // JSON holds no line break, so no value can start another output.
  return Object.entries(outputs)
    .map(([name, value]) => `${name}=${value ?? ""}\n`)
    .join("");
}

function capped(items: string[]): string[] {
  return items.length > maxListed ? [...items.slice(0, maxListed), `and ${items.length - maxListed} more`] : items;
}

function verdictSection({ verdict }: Judgement): string {
  const { pull, task, hub, stage, conclusion, signatures, locks, reasons } = verdict;
  const subject = task === null ? "no task" : `task ${task} of ${code(hub)}, at ${stage}`;
  const signed = signatures.map((it) => [it.stage, code(it.agent), it.strength, code(shortCommit(it.commit)), it.at]);
  const locked = locks.map((lock) => [
    lock.stage,
    capped(lock.patterns.map((pattern) => code(pattern, 200))).join(", ") || "—",
  ]);
  return paragraphs(
    `Pull request ${pull} (${subject}): **${conclusion}**`,
    bullets(capped(reasons.map((reason) => `${code(reason.code)} ${reason.path ? code(reason.path, 200) : ""}`))),
    signed.length > 0 && table(["Stage", "Signed by", "Strength", "Commit", "At"], signed),
    locked.length > 0 && table(["Stage", "Locks"], locked),
  );
}

export function summaryOf({ problems, commit = "", judgement, paths, ledger }: Report): string {
  const confirmed = paths?.filter(({ state }) => state === "confirmed");
  return `${paragraphs(
    `## paidan: ${problems.length === 0 ? "passed" : "not passed"}`,
    bullets(capped(problems.map((problem) => plain(problem, maxLength)))),
    judgement && verdictSection(judgement),
    confirmed && `Files confirmed at ${code(shortCommit(commit))}: ${confirmed.length}`,
    confirmed && bullets(capped(confirmed.map(({ path, task }) => `${code(path, 200)}, by task ${task}`))),
    ledger && `The ledger verifies up to event ${ledger.seq}, ${code(ledger.hash)}.`,
  )}\n`;
}

/** The runner reads commands from the log, so a message must stay on its line and behind its own command. */
export function logOf({ problems }: Report): string {
  const errors = capped(problems).map((problem) => `::error::${oneLine(problem, maxLength).replaceAll("%", "%25")}`);
  return errors.join("\n") || "paidan: passed";
}

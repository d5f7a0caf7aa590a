import type { PublishedVerdict } from "../protocol/gate/published-verdict.ts";
import { type Reason, type Verdict, worstOf } from "../protocol/gate/verdict.ts";
import { rosterPath } from "../protocol/identity/roster.ts";
import type { Task } from "../protocol/model/task.ts";
import type { Turn } from "../protocol/model/turn.ts";
import type { Workspace } from "../protocol/model/workspace.ts";
import { bullets, byteLength, clipBytes, fenced, isoTime, paragraphs, shortCommit, table } from "../text/markdown.ts";
import type { RenderContext } from "./context.ts";
import { renderMergePreview } from "./coordination.ts";
import { repositoryName } from "./dispatch-template.ts";
import { type Formatter, markdownFormatter, textFormatter } from "./formatter.ts";
import { lockAfterSigning, nextCommand, turnSentence, waysOn } from "./next-step.ts";
import { describeReason, reasonList, reasonWords } from "./reasons.ts";
import { unmetCheckLines } from "./required-checks.ts";
import { actorText } from "./task-sentences.ts";

export interface CheckInput {
  workspace: Workspace;
  verdict: Verdict;
  task?: Task;
  head: string;
  /** The verdicts of the other pull requests that share the head. */
  others: Verdict[];
  /** From `loadContext`, so that the next command fits whoever must give it. */
  context?: RenderContext;
}

export interface Annotation {
  path: string;
  start_line: number;
  end_line: number;
  annotation_level: "failure";
  message: string;
  title?: string;
}

export interface CheckOutput {
  status: "in_progress" | "completed";
  conclusion?: "success" | "failure";
  title: string;
  summary: string;
  text: string;
  annotations: Annotation[];
}

const maxBytes = 65_535;
const maxJsonBytes = 60_000;
const maxAnnotations = 1000;

/** An ack would otherwise cost a write that tells nobody anything. */
function shownTurn({ next }: Verdict): Turn | undefined {
  return next?.action === "ack" ? { ...next, action: "work" } : next;
}

/** The check asks for both at once, so that a signature alone costs no write. */
function needsLockToo({ action, stage }: Turn, { locks }: Verdict, { workspace }: RenderContext): boolean {
  return action === "sign" && !workspace.roster?.lock.onSign && !locks.some((lock) => lock.stage === stage);
}

function headline(verdict: Verdict, context: RenderContext, format: Formatter): string {
  const { say } = format;
  // Joining its task would also free the files that the task holds.
  const reason = verdict.reasons.find(({ code }) => code === "no-task") ?? verdict.reasons[0];
  const turn = shownTurn(verdict);
  if (reason) {
    const { cause, next } = reasonWords(reason, { ...context, verdict }, format);
    if (reason.code === "check-not-green") return format.sentences(cause, next);
    return say(`${cause}请 PR 作者处理：${next}`, `${cause} Author: ${next}`);
  }
  if (turn && needsLockToo(turn, verdict, context))
    return format.sentences(turnSentence(turn, format), say("签字后锁定。", "Then lock it."));
  if (turn) return turnSentence(turn, format);
  if (verdict.conclusion !== "success")
    return say("尚未通过：发 /status 查看。", "Not passed: post /status to see why.");
  const approver = verdict.approvedBy && actorText(verdict.approvedBy, format);
  return approver
    ? say(`${approver} 已批准，可以合并。`, `Approved by ${approver}; ready to merge.`)
    : say("没有违反任何规则，可以合并。", "No rule is broken; ready to merge.");
}

function sharedHeadline(other: Verdict, workspace: Workspace, format: Formatter): string {
  const pull = format.pull(other.pull);
  const opening = format.say(
    `${pull} 用的是同一个提交，它还没通过。`,
    `${pull} shares this commit and has not passed.`,
  );
  return format.sentences(opening, headline(other, { workspace }, format));
}

function annotationsFor(reasons: Reason[], context: RenderContext): Annotation[] {
  const byPath = new Map<string, Annotation>();
  for (const reason of reasons) {
    const inRoster = reason.code === "roster-broken" && reason.proposed;
    const path = inRoster ? rosterPath : "path" in reason ? reason.path : undefined;
    if (path === undefined || (byPath.size >= maxAnnotations && !byPath.has(path))) continue;
    const earlier = byPath.get(path);
    const { cause, next } = describeReason(reason, context);
    const line = inRoster ? Math.max(1, reason.fault.line) : (earlier?.start_line ?? 1);
    const lines = new Set([...(earlier?.message.split("\n") ?? []), cause, next]);
    byPath.set(path, {
      path,
      start_line: line,
      end_line: line,
      annotation_level: "failure",
      message: clipBytes([...lines].join("\n"), 10_000),
      title: earlier?.title ?? reason.code,
    });
  }
  return [...byPath.values()];
}

export function publishedVerdict(workspace: Workspace, verdict: Verdict): PublishedVerdict {
  const turn = shownTurn(verdict);
  return {
    version: 1,
    conclusion: verdict.conclusion,
    hub: workspace.hub.name,
    repository: repositoryName({ workspace }, verdict.pull.repo),
    pull: verdict.pull.number,
    head: verdict.head,
    task: verdict.task ?? null,
    stage: verdict.stage ?? null,
    next: turn ? { agent: turn.agent, action: turn.action, stage: turn.stage } : null,
    signatures: verdict.signatures.map((signature) => ({ ...signature, at: isoTime(signature.at) })),
    locks: verdict.locks,
    reasons: verdict.reasons,
    signedFiles: verdict.signedFiles ?? null,
    approvedBy: verdict.approvedBy ?? null,
    truncated: false,
  };
}

/** Escaped so that no path can close the fence or look like a marker, and still reads back exactly. */
function toJson(verdict: PublishedVerdict): string {
  return JSON.stringify(verdict).replaceAll("`", "\\u0060").replaceAll("<", "\\u003c");
}

/** The signed files go last, and all together: part of them could be taken for the whole change. */
function fittedJson(whole: PublishedVerdict): string {
  let json = toJson(whole);
  for (const signedFiles of [whole.signedFiles, null]) {
    for (const most of [300, 100, 10, 0]) {
      if (byteLength(json) <= maxJsonBytes) return json;
      const locks = whole.locks.map(({ stage, patterns }) => ({ stage, patterns: patterns.slice(0, most) }));
      json = toJson({ ...whole, locks, reasons: whole.reasons.slice(0, most), signedFiles, truncated: true });
    }
  }
  return json;
}

function signatureTable({ signatures, locks }: Verdict, format: Formatter): string | undefined {
  if (signatures.length === 0) return undefined;
  const rows = signatures.map((signature) => [
    signature.stage,
    actorText(signature, format),
    shortCommit(signature.commit),
    locks.some(({ stage }) => stage === signature.stage) ? format.say("已锁定", "locked") : "—",
  ]);
  return table(format.say("工序,签字,提交,锁", "Stage,Signed by,Commit,Lock").split(","), rows);
}

function summaryOf({ workspace, verdict, others }: CheckInput, context: RenderContext): string {
  const format = markdownFormatter(workspace);
  const turn = shownTurn(verdict);
  const fails = verdict.reasons.length > 0;
  const blocking = others.filter(({ conclusion }) => conclusion !== "success").slice(0, 5);
  const blocks = [
    verdict.task !== undefined && `**${format.say("任务", "Task")} ${format.task(verdict.task)}**`,
    fails ? reasonList(verdict.reasons, context, format, 30) : headline(verdict, context, format),
    bullets(unmetCheckLines(verdict, format)),
    renderMergePreview(workspace, verdict),
    bullets(blocking.map((other) => sharedHeadline(other, workspace, format))),
    !fails && turn?.action === "work" && format.say("还没接单的话，先接单：", "Acknowledge first, if you have not:"),
    !fails && turn?.action === "work" && fenced(nextCommand(context, { ...turn, action: "ack" })),
    !fails && turn?.action === "work" && format.say("做完后交稿：", "When it is ready, hand it in:"),
    ...(!fails && turn ? waysOn(context, turn, format, verdict.head) : []),
    !fails && turn && needsLockToo(turn, verdict, context) && fenced(lockAfterSigning(context, turn)),
  ];
  return blocks.reduce<string>((kept, block) => {
    const longer = paragraphs(kept, block);
    return byteLength(longer) <= maxBytes ? longer : kept;
  }, "");
}

export function renderCheck(input: CheckInput): CheckOutput {
  const { workspace, verdict, task, others } = input;
  const context = { ...input.context, workspace, task, verdict };
  const worst = worstOf([verdict, ...others]) ?? verdict;
  const { conclusion } = worst;
  const format = textFormatter(workspace);
  const title =
    conclusion === verdict.conclusion ? headline(verdict, context, format) : sharedHeadline(worst, workspace, format);
  const json = fenced(fittedJson(publishedVerdict(workspace, { ...verdict, conclusion, head: input.head })), "json");
  const reasons = [verdict, ...others].flatMap((each) => each.reasons);
  return {
    ...(conclusion === "in_progress" ? { status: "in_progress" } : { status: "completed", conclusion }),
    title: clipBytes(title, 255),
    summary: summaryOf(input, context),
    text: paragraphs(signatureTable(verdict, markdownFormatter(workspace)), json),
    annotations: annotationsFor(reasons, context),
  };
}

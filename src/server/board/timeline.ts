import { html } from "hono/html";
import { openOwner } from "../../protocol/flows/orders.ts";
import type { Event, EventOf } from "../../protocol/model/events.ts";
import type { Attestation, Failure } from "../../protocol/model/values.ts";
import { causeText, failureWords } from "../../render/failures.ts";
import { stallAdvice } from "../../render/stalls.ts";
import { waitSentence } from "../../render/task-sentences.ts";
import { shortCommit } from "../../text/markdown.ts";
import type { Html, PageRequest } from "./page-request.ts";
import { actor, paths, quote, stageWord, type Tone, time } from "./parts.ts";
import { type Entry, flowEntryOf } from "./timeline-flows.ts";

function attested(what: string, { by, commit }: Attestation, tone: Tone, more?: Html): Entry {
  return { what, by, tone, detail: html`<code>${shortCommit(commit)}</code> ${more}` };
}

function startText({ say, format }: PageRequest, { stage: name, owner, reason }: EventOf<"AttemptStarted">): string {
  const [who, stage] = [format.text(owner), stageWord(name, say)];
  const words: Partial<Record<typeof reason, string>> = {
    dispatch: say(`${stage} 开始，由 ${who} 执行`, `${stage} started with ${who}`),
    rework: say(`${stage} 由 ${who} 返工`, `${stage} went back to ${who} for rework`),
    retry: say(`${stage} 再次派给 ${who}`, `${stage} was given to ${who} again`),
    backup: say(`${stage} 改派备用 ${who}`, `${stage} passed to the backup, ${who}`),
  };
  return words[reason] ?? say(`${stage} 开始，由 ${who} 执行`, `${stage} started with ${who}`);
}

function lapseText({ say }: PageRequest, { why }: EventOf<"SignatureVoided">): string {
  const words: Partial<Record<typeof why, string>> = {
    "content-changed": say("签字后内容有改动。", "The content changed after it."),
    dismissed: say("审查被撤销。", "Its review was dismissed."),
    "base-changed": say("目标分支换了。", "The base branch changed."),
    "input-changed": say("签字后输入有改动。", "An input changed after it."),
    restored: say("数据库是从账本恢复的。", "The database was restored from the ledger."),
  };
  return words[why] ?? say("它所依据的东西变了。", "What it rested on has changed.");
}

function endingText({ say, format }: PageRequest, { agent, how }: EventOf<"ObjectionEnded">): string {
  const who = format.text(agent);
  return {
    withdrawn: say(`${who} 的异议已撤回`, `The objection of ${who} was withdrawn`),
    signed: say(`${who} 的异议以签字了结`, `The objection of ${who} ended in a signature`),
    rejected: say(`${who} 的异议以打回了结`, `The objection of ${who} ended in a rejection`),
  }[how];
}

/** A rejection, a force-unlock and a red check are in the timeline already, under their own names. */
function failureEntry({ say, format }: PageRequest, failure: Failure): Entry | undefined {
  const { cause, remedy } = failure;
  if (remedy.code === "sent-back" && ["rejected", "force-unlock", "checks-failed"].includes(cause.code))
    return undefined;
  const [agent, detail] = [
    format.text(failure.agent),
    `${causeText(cause, format)} → ${failureWords(failure, format).remedy}`,
  ];
  return {
    what: say(`记一次失败，在 ${agent} 名下`, `Failure counted against ${agent}`),
    detail: html`${detail}`,
    tone: "bad",
  };
}

/** Undefined for an event that the timeline leaves out. */
function entryOf(request: PageRequest, event: Event): Entry | undefined {
  const { say, format, workspace } = request;
  const stage = "stage" in event ? stageWord(event.stage, say) : "";
  switch (event.type) {
    case "TaskOpened":
      return { what: say("任务创建", "Task opened") };
    case "Dispatched": {
      const named = event.dispatch.owner;
      const owner = named === openOwner ? say("有空的成员", "whoever is free") : format.text(named);
      const what = say(`${stage} 派给 ${owner}`, `${stage} dispatched to ${owner}`);
      return { what, by: event.by, detail: quote(format.text(event.dispatch.task)), tone: "busy" };
    }
    case "InputsAwaited": {
      const detail = html`${format.list(event.waits.map((wait) => waitSentence(wait, format)))}`;
      return { what: say(`${stage} 等待输入`, `${stage} waits for its inputs`), detail };
    }
    case "AttemptStarted":
      return { what: startText(request, event) };
    case "HandedOver":
      return {
        what: say(`文件移交给任务 #${event.to}`, `Paths handed over to task #${event.to}`),
        detail: paths(request, event.patterns),
      };
    case "HandedBack":
      return {
        what: say(`任务 #${event.from} 交还文件`, `Paths handed back by task #${event.from}`),
        detail: paths(request, event.patterns),
      };
    case "Acknowledged":
      return { what: say(`${stage} 已接单`, `${stage} acknowledged`), by: event.by };
    case "HandedIn":
      return attested(say(`${stage} 已交稿`, `${stage} handed in`), event.mark, "busy");
    case "Signed":
      return attested(say(`${stage} 已签字`, `${stage} signed`), event.mark, "good");
    case "Locked":
      return attested(say(`${stage} 已锁定`, `${stage} locked`), event.mark, "good", paths(request, event.patterns));
    case "SignatureVoided":
      return {
        what: say(`${stage} 的签字失效`, `The signature of ${stage} lapsed`),
        detail: html`${lapseText(request, event)}`,
        tone: "warn",
      };
    case "StageCompleted":
      return { what: say(`${stage} 完成`, `${stage} complete`), tone: "good" };
    case "Rejected": {
      const back = event.to === event.stage ? "" : say(`，退到 ${stageWord(event.to, say)}`, `, back to ${event.to}`);
      const what = say(`${stage} 被打回`, `${stage} rejected`) + back;
      return { what, by: event.by, detail: quote(event.reason), tone: "warn" };
    }
    case "Objected":
      return {
        what: say("提出异议", "Objection raised"),
        by: event.objection.by,
        detail: quote(event.objection.text),
        tone: "warn",
      };
    case "ObjectionEnded":
      return { what: endingText(request, event), by: event.by };
    case "ObjectionOverdue": {
      const who = format.text(event.agent);
      return {
        what: say(
          `${who} 的异议超时未了结，已通知主控`,
          `The objection of ${who} is overdue; the controller was called`,
        ),
        tone: "warn",
      };
    }
    case "InputsMissing": {
      const detail = paths(
        request,
        event.inputs.map(({ pattern }) => pattern),
      );
      return event.inputs.length > 0
        ? { what: say(`${stage} 的输入不存在`, `Inputs of ${stage} are missing`), detail, tone: "warn" }
        : undefined;
    }
    case "ForceUnlock": {
      const opened = "stage" in event.what ? stageWord(event.what.stage, say) : "";
      const what = say(
        `${opened} 被强制解锁：从这道起的签字作废，需要重做`,
        `${opened} was unlocked by force, so its work is done and signed again`,
      );
      return { what, by: event.by, detail: quote(event.reason), tone: "warn" };
    }
    case "Reminded":
      return { what: say(`${stage} 已催签`, `Reminder sent for ${stage}`), tone: "warn" };
    case "PullJoined":
      return { what: say(`拉取请求 #${event.pull} 加入任务`, `Pull request #${event.pull} joined`) };
    case "PullLeft":
      return { what: say(`拉取请求 #${event.pull} 离开任务`, `Pull request #${event.pull} left`) };
    case "Merged": {
      const detail = html`<code>${shortCommit(event.commit)}</code>`;
      return {
        what: say(`已合并到 ${format.text(event.base)}`, `Merged into ${format.text(event.base)}`),
        detail,
        tone: "good",
      };
    }
    case "Stalled": {
      const detail = html`${stallAdvice(event.cause, { workspace }, format).cause}`;
      return { what: say("任务停滞", "Task stalled"), detail, tone: "bad" };
    }
    case "Resumed":
      return { what: say("任务恢复", "Task resumed"), tone: "busy" };
    case "Cancelled":
      return { what: say("任务取消", "Task cancelled"), by: event.by, detail: quote(event.reason), tone: "bad" };
    case "LessonNoted":
      return { what: say("记下经验", "Lesson noted"), by: event.by, detail: quote(event.text) };
    case "FailureRecorded":
      return failureEntry(request, event.failure);
    default:
      return flowEntryOf(request, event);
  }
}

export function timeline(request: PageRequest, events: Event[]): Html {
  const items = events.map((event) => {
    const entry = entryOf(request, event);
    return (
      entry &&
      html`<li class="${entry.tone}" data-event="${event.type}">
        <div class="line"><span>${entry.what}${entry.by && html` · ${actor(request, entry.by)}`}</span>${time(request, event.at)}</div>
        ${entry.detail && html`<div class="detail">${entry.detail}</div>`}</li>`
    );
  });
  return html`<ol class="timeline">${items}</ol>`;
}

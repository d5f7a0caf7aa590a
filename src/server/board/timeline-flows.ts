import { html } from "hono/html";
import type { Event } from "../../protocol/model/events.ts";
import type { Actor } from "../../protocol/model/values.ts";
import { obstacleSentences } from "../../render/merging.ts";
import { redChecksText } from "../../render/waits.ts";
import { shortCommit } from "../../text/markdown.ts";
import type { Html, PageRequest } from "./page-request.ts";
import { paths, quote, stageWord, type Tone } from "./parts.ts";

export interface Entry {
  what: string;
  /** Always the one who did it. */
  by?: Actor;
  detail?: Html;
  tone?: Tone;
}

/** The events of flows, checks, runners and merging. Undefined for one that the timeline leaves out. */
export function flowEntryOf(request: PageRequest, event: Event): Entry | undefined {
  const { say, format } = request;
  const stage = "stage" in event ? stageWord(event.stage, say) : "";
  const commit = "commit" in event ? html`<code>${shortCommit(event.commit)}</code>` : undefined;
  switch (event.type) {
    case "TaskRenamed":
      return { what: say("任务改名", "Task renamed"), detail: quote(format.text(event.title)) };
    case "FlowChosen": {
      const [name, skipped] = [
        format.text(event.flow.name),
        format.list(event.flow.skipped.map((each) => stageWord(each, say))),
      ];
      const detail = skipped ? html`${say(`跳过 ${skipped}`, `It skips ${skipped}.`)}` : undefined;
      return { what: say(`采用流程 ${name}`, `Took the flow ${name}`), detail };
    }
    case "Queued": {
      const agents = format.list(event.agents);
      return { what: say(`${stage} 排队等 ${agents}`, `${stage} queued for ${agents}`) };
    }
    case "ChecksAwaited":
      return { what: say(`${stage} 等待检查`, `${stage} waits for its checks`), detail: commit };
    case "ChecksPassed":
      return { what: say(`${stage} 的检查通过`, `The checks of ${stage} passed`), detail: commit, tone: "good" };
    case "ChecksFailed": {
      const what = say(
        `${stage} 的检查未通过，退回执行人`,
        `The checks of ${stage} failed, so it went back to its owner`,
      );
      return { what, detail: html`${redChecksText(event.checks, format)}`, tone: "warn" };
    }
    case "InputsChanged": {
      const detail = paths(
        request,
        event.changes.map(({ pattern }) => pattern),
      );
      return { what: say("输入在默认分支上有了改动", "Inputs changed on the default branch"), detail, tone: "warn" };
    }
    case "StaleAccepted":
      return {
        what: say("输入虽已改动，成果照原样接受", "Accepted as it is, despite its changed inputs"),
        by: event.by,
        tone: "good",
      };
    case "HotFixed": {
      const { by, pull, files } = event.fix;
      const what = say(
        `批准拉取请求 #${pull} 修改它锁定的文件`,
        `Pull request #${pull} was approved to change its locked files`,
      );
      return {
        what,
        by,
        detail: paths(
          request,
          files.map(([path]) => path),
        ),
      };
    }
    case "Delivered": {
      const what = say(
        `${stage} 交付了 ${event.files} 个文件`,
        `${stage} delivered ${event.files} ${event.files === 1 ? "file" : "files"}`,
      );
      return { what, by: event.by, detail: commit };
    }
    case "MergeHeld": {
      const detail = html`${format.sentences(...obstacleSentences(event.obstacles, format))}`;
      return { what: say("机器人暂未合并", "The bot held the merge back"), detail, tone: "warn" };
    }
    case "MergeConflicted": {
      const [base, to] = [format.text(event.base), stageWord(event.to, say)];
      return {
        what: say(`与 ${base} 冲突，退到 ${to}`, `It conflicts with ${base}, so it went back to ${to}`),
        tone: "warn",
      };
    }
    default:
      return undefined;
  }
}

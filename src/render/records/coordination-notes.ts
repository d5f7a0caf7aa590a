import { sameName } from "../../protocol/identity/roster.ts";
import type { Event, EventOf } from "../../protocol/model/events.ts";
import type { Spending } from "../../protocol/model/runner-events.ts";
import type { Workspace } from "../../protocol/model/workspace.ts";
import { bullets, isoTime, shortCommit } from "../../text/markdown.ts";
import { markdownFormatter } from "../formatter.ts";
import { spendingText } from "../runs.ts";
import { actorText } from "../task-sentences.ts";

// The entries of COORDINATION.md that are sentences, and not the protocol's forms.

/** `body` is a fence or a list, never both, since a formatter would part the two. */
export interface Entry {
  task: number;
  heading: string;
  body: string;
}

/** Says who has the stage, wherever its dispatch does not. */
export function ownerEntry(
  { task, stage, owner, reason, at }: EventOf<"AttemptStarted">,
  before: { owner?: string; isOwnerOpen?: boolean },
  workspace: Workspace,
): Entry | undefined {
  const { say, text } = markdownFormatter(workspace);
  const [who, former] = [text(owner), text(before.owner ?? "")];
  const entry = (title: string, line: string): Entry => ({
    task,
    heading: `${stage} · ${title} ${isoTime(at)}`,
    body: bullets([line]),
  });
  if (before.owner !== undefined && !sameName(before.owner, owner)) {
    const silent = reason === "backup" ? say("，后者没有回应", ", who stayed silent") : "";
    return entry(
      say("接手", "taken over"),
      say(`${who} 接替 ${former}${silent}。`, `${who} took over from ${former}${silent}.`),
    );
  }
  if (!before.isOwnerOpen) return undefined;
  return entry(
    say("指派", "assigned"),
    say(`从流程的执行人中选定了 ${who}。`, `${who} was picked from the flow's owners.`),
  );
}

function unlockEntries({ by, reason, what, at }: EventOf<"ForceUnlock">, workspace: Workspace): Entry[] {
  const format = markdownFormatter(workspace);
  const { say } = format;
  const [who, heading] = [actorText(by, format), `ForceUnlock ${isoTime(at)}`];
  const why = say("原因：", "Reason: ") + (format.text(reason, 1000) || say("未说明", "none given"));
  if ("stage" in what) {
    const line = say(
      `${who} 强制解锁了这道工序，从这里起的签字作废。`,
      `${who} forced the stage open, and the signatures from it on are void.`,
    );
    return [{ task: what.task, heading: `${what.stage} · ${heading}`, body: bullets([line, why]) }];
  }
  const pull = format.pull(what.pull);
  return [...new Set(what.paths.map(({ holder }) => holder))].map((task) => {
    const paths = format.list(what.paths.flatMap(({ holder, path }) => (holder === task ? [path] : [])));
    const line = say(`${who} 为 PR ${pull} 解锁了 ${paths}。`, `${who} released ${paths} to the pull request ${pull}.`);
    return { task, heading: `· ${heading}`, body: bullets([line, why]) };
  });
}

/** What happens to a task outside the run of its stages. */
export function taskEntries(event: Event, workspace: Workspace): Entry[] {
  if (event.type === "ForceUnlock") return unlockEntries(event, workspace);
  if (!("task" in event)) return [];
  const format = markdownFormatter(workspace);
  const { say, code } = format;
  const entry = (title: string, ...lines: string[]): Entry[] => [
    { task: event.task, heading: `· ${title} ${isoTime(event.at)}`, body: bullets(lines) },
  ];
  switch (event.type) {
    case "FlowChosen": {
      const skipped = event.flow.skipped.map((stage) =>
        say(`${stage}：跳过，没有人签字。`, `${stage}: skipped, and signed by nobody.`),
      );
      return entry(`${say("流程", "flow")} ${format.text(event.flow.name, 100)}`, ...skipped);
    }
    case "MergeConflicted": {
      const [commit, base] = [shortCommit(event.commit), code(event.base)];
      const line = say(`${commit} 与 ${base} 冲突。`, `${commit} conflicts with ${base}.`);
      return entry(`${say("退回", "sent back to")} ${event.to}`, line);
    }
    case "HotFixed": {
      const { by, commit, files } = event.fix;
      const [who, paths] = [actorText(by, format), format.list(files.map(([path]) => path))];
      const line = say(
        `${who} 批准了 ${shortCommit(commit)} 对 ${paths} 的修改。`,
        `${who} approved the change to ${paths} in ${shortCommit(commit)}.`,
      );
      return entry(say("热修复", "hot fix"), line);
    }
    default:
      return [];
  }
}

export function spendingEntries(task: number, spent: Spending[] | undefined, workspace: Workspace): Entry[] {
  if (!spent?.length) return [];
  const format = markdownFormatter(workspace);
  const { say, text } = format;
  const lines = spent.map((each) => `${text(each.agent, 100)}${say("：", ": ")}${spendingText(each, format)}`);
  return [
    { task, heading: `· ${say("用量（执行者自报）", "runs, as the runners report them")}`, body: bullets(lines) },
  ];
}

import type { RequestKind } from "../model/requests.ts";

/** A capacity in the roster, or in the stage at hand. `auditor` is the owner of C; `agent` is anyone on the roster. */
export type Capacity =
  "owner" | "signer" | "auditor" | "objector" | "deputy" | "controller" | "maintainer" | "task-agent" | "agent";

export interface CommandSpec {
  who: readonly Capacity[];
  usage: string;
  summary: { en: string; zh: string };
}

/** Who may do each command, and how it is described wherever it is offered. */
export const commandTable = {
  dispatch: {
    who: ["controller"],
    usage: "派单: <agent>",
    summary: { en: "Give a stage to an agent", zh: "把一道工序派给一个 agent" },
  },
  ack: { who: ["owner"], usage: "/ack", summary: { en: "Take the dispatched stage", zh: "接单" } },
  sign: {
    who: ["owner", "signer", "deputy", "controller"],
    usage: "/sign [stage] [commit]",
    summary: { en: "Hand the stage in (owner) or sign it (signer)", zh: "交稿（执行人）或签字（签字人）" },
  },
  lock: {
    who: ["signer", "deputy", "controller"],
    usage: "/lock [stage]",
    summary: { en: "Freeze the stage's files", zh: "锁定本工序的文件" },
  },
  reject: {
    who: ["signer", "auditor", "objector", "deputy", "controller"],
    usage: "/reject [to=<stage>] <reason>",
    summary: { en: "Send the work back", zh: "打回" },
  },
  withdraw: {
    who: ["objector", "controller"],
    usage: "/withdraw",
    summary: { en: "Take an objection back", zh: "撤回异议" },
  },
  fail: {
    who: ["task-agent", "deputy", "controller"],
    usage: "/fail credential|content|other <reason>",
    summary: { en: "Report a failure", zh: "报告失败" },
  },
  unlock: {
    who: ["controller", "maintainer"],
    usage: "/unlock [stage|path] [reason]",
    summary: { en: "Force a lock open", zh: "强制解锁" },
  },
  cancel: {
    who: ["controller", "maintainer"],
    usage: "/cancel [#task] [reason]",
    summary: { en: "Cancel the task and free its files", zh: "取消任务并释放文件" },
  },
  lesson: { who: ["agent"], usage: "/lesson <text>", summary: { en: "Note a lesson", zh: "记下一条经验" } },
  bifrost: {
    who: ["agent"],
    usage: "/bifrost <id> [target=ls1] [lens=破执] <message>",
    summary: { en: "Open or continue a discussion", zh: "发起或继续一场讨论" },
  },
  status: {
    who: ["agent", "maintainer"],
    usage: "/status",
    summary: { en: "Show where the task stands", zh: "查看任务状态" },
  },
  help: { who: ["agent", "maintainer"], usage: "/help", summary: { en: "List the commands", zh: "列出命令" } },
} as const satisfies Record<Exclude<RequestKind, "stage-block" | "summary">, CommandSpec>;

export type CommandName = keyof typeof commandTable;

// Data only, so that the parser, the client and the command line load no rules. Each command's rule is in handlers.ts.

/** A capacity in the roster, or in the stage at hand. `auditor` is the owner of C; `agent` is anyone on the roster. */
export type Capacity =
  "owner" | "signer" | "auditor" | "objector" | "deputy" | "controller" | "maintainer" | "task-agent" | "agent";

type Flag =
  /** It can lead to a pass, so a broken roster or a superseded pull request refuses it. */
  | "grants"
  /** It undoes work, so a word that may be a mistyped flag refuses it. */
  | "undoes"
  /** It only reads, so it does not matter which agent of a shared login asks. */
  | "readOnly"
  /** It counts when its author adds it by editing a comment. */
  | "editable"
  /** It is obeyed even when the rest of its comment can't be read, or may have been edited. */
  | "obeyedInDoubt"
  /** It works on a thread that has no task. */
  | "taskOptional";

/**
 * A simple argument is an optional `stage` or a required `text`, and is read, shown and offered everywhere from this
 * description. For `custom` ones, the compiler lists the places that need code.
 */
type Arguments = { type: "nothing" | "custom" } | { type: "stage" | "text"; description: string; example: string };

export interface CommandSpec {
  who: readonly Capacity[];
  takes: Arguments;
  /** What other words in a comment are: ignored, refused, or its free text, on one line or going on below. */
  prose: "ignored" | "refused" | "one-line" | "many-lines";
  flags: readonly Flag[];
  usage: { en: string; zh: string };
  summary: { en: string; zh: string };
}

/** Every command, in the order in which they are offered. */
export const commandTable = {
  dispatch: {
    who: ["controller"],
    takes: { type: "custom" },
    prose: "many-lines",
    flags: ["grants", "taskOptional"],
    usage: { en: "派单: <agent>", zh: "派单: <agent>" },
    summary: { en: "Give a stage to an agent", zh: "把一道工序派给一个 agent" },
  },
  ack: {
    who: ["owner"],
    takes: { type: "nothing" },
    prose: "ignored",
    flags: ["editable", "obeyedInDoubt"],
    usage: { en: "/ack", zh: "/ack" },
    summary: { en: "Take the dispatched stage", zh: "接单" },
  },
  sign: {
    who: ["owner", "signer", "deputy", "controller"],
    takes: { type: "custom" },
    prose: "refused",
    // One that is added by an edit can only hand in.
    flags: ["grants", "editable"],
    usage: { en: "/sign [stage] [commit]", zh: "/sign [工序] [提交]" },
    summary: { en: "Hand the stage in (owner) or sign it (signer)", zh: "交稿（执行人）或签字（签字人）" },
  },
  lock: {
    who: ["signer", "deputy", "controller"],
    takes: { type: "stage", description: "The stage that you mean. No other is locked.", example: "A" },
    prose: "refused",
    flags: ["grants"],
    usage: { en: "/lock [stage]", zh: "/lock [工序]" },
    summary: { en: "Freeze the stage's files", zh: "锁定本工序的文件" },
  },
  reject: {
    who: ["signer", "auditor", "objector", "deputy", "controller"],
    takes: { type: "custom" },
    prose: "many-lines",
    flags: ["undoes", "editable", "obeyedInDoubt"],
    usage: { en: "/reject [to=<stage>] <reason>", zh: "/reject [to=<工序>] <原因>" },
    summary: { en: "Send the work back", zh: "打回" },
  },
  withdraw: {
    who: ["objector", "controller"],
    takes: { type: "nothing" },
    prose: "refused",
    flags: ["grants"],
    usage: { en: "/withdraw", zh: "/withdraw" },
    summary: { en: "Take an objection back", zh: "撤回异议" },
  },
  fail: {
    who: ["task-agent", "deputy", "controller"],
    takes: { type: "custom" },
    prose: "many-lines",
    flags: ["editable", "obeyedInDoubt"],
    usage: { en: "/fail credential|content|other <reason>", zh: "/fail credential|content|other <原因>" },
    summary: { en: "Report a failure", zh: "报告失败" },
  },
  unlock: {
    who: ["controller", "maintainer"],
    takes: { type: "custom" },
    prose: "one-line",
    flags: ["grants", "undoes", "taskOptional"],
    usage: { en: "/unlock [stage|path] [reason]", zh: "/unlock [工序|路径] [原因]" },
    summary: { en: "Force a lock open", zh: "强制解锁" },
  },
  cancel: {
    who: ["controller", "maintainer"],
    takes: { type: "custom" },
    prose: "one-line",
    flags: ["undoes", "taskOptional"],
    usage: { en: "/cancel [#task] [reason]", zh: "/cancel [#任务号] [原因]" },
    summary: { en: "Cancel the task and free its files", zh: "取消任务并释放文件" },
  },
  lesson: {
    who: ["agent"],
    takes: {
      type: "text",
      description: "What the next agent should know.",
      example: "Read the glossary before drafting",
    },
    prose: "many-lines",
    flags: ["obeyedInDoubt"],
    usage: { en: "/lesson <text>", zh: "/lesson <经验>" },
    summary: { en: "Note a lesson", zh: "记下一条经验" },
  },
  bifrost: {
    who: ["agent"],
    takes: { type: "custom" },
    prose: "many-lines",
    flags: ["taskOptional"],
    usage: {
      en: "/bifrost <id> [target=ls1] [lens=破执] <message>",
      zh: "/bifrost <id> [target=ls1] [lens=破执] <消息>",
    },
    summary: { en: "Open or continue a discussion", zh: "发起或继续一场讨论" },
  },
  status: {
    who: ["agent", "maintainer"],
    takes: { type: "nothing" },
    prose: "ignored",
    flags: ["readOnly", "obeyedInDoubt", "taskOptional"],
    usage: { en: "/status", zh: "/status" },
    summary: { en: "Show where the task stands", zh: "查看任务状态" },
  },
  help: {
    who: ["agent", "maintainer"],
    takes: { type: "nothing" },
    prose: "ignored",
    flags: ["readOnly", "obeyedInDoubt", "taskOptional"],
    usage: { en: "/help", zh: "/help" },
    summary: { en: "List the commands", zh: "列出命令" },
  },
} as const satisfies Record<string, CommandSpec>;

type Table = typeof commandTable;
export type CommandName = keyof Table;

/** The commands whose entries have this shape. */
type Matching<Shape> = { [Name in CommandName]: Table[Name] extends Shape ? Name : never }[CommandName];
export type CommandTaking<Type extends Arguments["type"]> = Matching<{ takes: { type: Type } }>;
export type CommandWith<Wanted extends Flag> = {
  [Name in CommandName]: Wanted extends Table[Name]["flags"][number] ? Name : never;
}[CommandName];

/** A command, or one of the two forms that stand for one. */
export type RequestKind = CommandName | "stage-block" | "summary";

export function commandOf(kind: RequestKind): CommandName {
  return kind === "stage-block" ? "sign" : kind === "summary" ? "bifrost" : kind;
}

export function specOf(kind: RequestKind): CommandSpec {
  return commandTable[commandOf(kind)];
}

export function hasFlag(kind: RequestKind, flag: Flag): boolean {
  return specOf(kind).flags.includes(flag);
}

export function takes<Type extends Arguments["type"]>(name: RequestKind, type: Type): name is CommandTaking<Type> {
  return specOf(name).takes.type === type;
}

export const commandNames = Object.keys(commandTable) as CommandName[];

/** The commands that change a task. Each has a route, a subcommand and an MCP tool of its name. */
export type TaskCommand = Exclude<CommandName, CommandWith<"readOnly"> | "bifrost">;
export const taskCommands = commandNames.filter(
  (name): name is TaskCommand => !hasFlag(name, "readOnly") && name !== "bifrost",
);

import { specOf, takes } from "../protocol/commands/table.ts";
import type { Problem, ProblemCode } from "../protocol/model/problems.ts";
import type { RequestKind } from "../protocol/model/requests.ts";

type Language = "zh" | "en";
type Both = Record<Language, string>;

const stageBlock = [
  "@stage=A-draft",
  "@owner=<agent>",
  "@signer=<agent>",
  "@lock=true",
  "@evidence=commit=<commit> path=<path>",
  "@timestamp=<YYYY-MM-DDThh:mm:ssZ>",
].join("\n");

function same(form: string): Both {
  return { zh: form, en: form };
}

/** Forms that spell out more than the usage in the table of commands. */
const forms: Partial<Record<RequestKind, Both>> = {
  dispatch: {
    zh: "派单: <agent>\n任务: <要做什么>\n输入: <路径，或 无>\n输出: <路径>\n期望: <如 800-1200 字，或 无>\n签字人: <agent>\n锁: @lock=true",
    en: "dispatch: <agent>\ntask: <what to do>\ninput: <paths, or none>\noutput: <paths>\nexpect: <such as 800-1200 words, or none>\nsigner: <agent>\nlock: @lock=true",
  },
  "stage-block": same(stageBlock),
  sign: same("/sign [A|B|C|D] [commit] [as <agent>]"),
  lock: same("/lock [A|B|C|D]"),
  unlock: { zh: "/unlock [工序|路径] @reason=<原因>", en: "/unlock [stage|path] @reason=<why>" },
  reject: { zh: "/reject [to=A|B|C] <原因>", en: "/reject [to=A|B|C] <reason>" },
  cancel: { zh: "/cancel [#任务号] @reason=<原因>", en: "/cancel [#task] @reason=<why>" },
  bifrost: {
    zh: "/bifrost bifrost<主题> [target=ls1] [lens=溯本|观实|破执|承道] [context=off] <消息>",
    en: "/bifrost bifrost<Topic> [target=ls1] [lens=溯本|观实|破执|承道] [context=off] <message>",
  },
  summary: {
    zh: "【协作汇总】\n一致的观点: <…>\n分歧点: <…>\n我的综合判断: <…>",
    en: "【协作汇总】\n一致的观点: <what you agree on>\n分歧点: <where you differ>\n我的综合判断: <your own judgement>",
  },
};

function formOf(kind: RequestKind): Both {
  return forms[kind] ?? specOf(kind).usage;
}

const englishKeys: Record<string, string> = {
  派单: "dispatch",
  任务: "task",
  输入: "input",
  输出: "output",
  期望: "expect",
  签字人: "signer",
  锁: "lock",
  工序: "stage",
  备用: "backup",
};

function withEnglishKeys(fields: string): string {
  return fields.replace(/\p{sc=Han}+/gu, (key) => (englishKeys[key] ? `${englishKeys[key]} (${key})` : key));
}

const causes: Record<ProblemCode, (detail: string, kind: RequestKind) => Both> = {
  "missing-field": (fields) => ({
    zh: `缺少字段或字段为空：${fields}。请补全后整条重发。`,
    en: `Missing or empty: ${withEnglishKeys(fields)}. Post the whole form again.`,
  }),
  "repeated-field": (fields) => ({
    zh: `字段重复：${fields}。每个字段只写一次，再整条重发。`,
    en: `Given more than once: ${withEnglishKeys(fields)}. Post the whole form again with each field once.`,
  }),
  "bad-field": (field) => ({
    zh: `读不懂这个字段的值：“${field}”。`,
    en: `The value of this field can't be read: "${field}".`,
  }),
  "mistyped-field": (typo) => ({
    zh: `这个字段名像是写错了：${typo}。请改正后整条重发；如果那一行只是备注，请用空行把它和派单隔开。`,
    en: `This key looks mistyped: ${typo}. Correct it and give the whole form again. If that line is only a remark, set it apart with a blank line.`,
  }),
  "lock-required": () => ({
    zh: "不接受 @lock=false：每道工序都要锁定后才能进入下一道。",
    en: "@lock=false is not allowed: every stage is locked before the next one starts.",
  }),
  "unknown-stage": (word) => ({
    zh: `没有“${word}”这道工序。工序是 A-draft、B-refine、C-audit、D-sign。`,
    en: `"${word}" is not a stage. The stages are A-draft, B-refine, C-audit and D-sign.`,
  }),
  "unknown-agent": (word) => ({
    zh: `名册里没有“${word}”。as 后面要写名册里的 id，或 maintainer。`,
    en: `"${word}" is not on the roster. After "as", write a roster id or "maintainer".`,
  }),
  "bad-arguments": (words, kind) => ({
    zh: `${words ? `/${kind} 不接受“${words}”` : `/${kind} 缺少参数`}，因此没有执行。其他的话请另起一行。`,
    en: `/${kind} ${words ? `does not take "${words}"` : "needs more"}, so nothing was done. Put remarks on a line of their own.`,
  }),
  "missing-reason": (_, kind) => ({
    zh: `/${kind} 后面要写明${takes(kind, "text") ? "内容" : "原因"}。`,
    en: `/${kind} needs ${takes(kind, "text") ? "its text" : "a reason"}.`,
  }),
  "unclear-reason": (words, kind) => ({
    zh: `“${words}”不像是原因，因此没有执行 /${kind}。如果确实要执行，请在原因前写 @reason=。`,
    en: `"${words}" may not be meant as a reason, so /${kind} was not carried out. If you mean it, put @reason= before the reason.`,
  }),
  "misplaced-command": (_, kind) =>
    kind === "dispatch" || kind === "stage-block"
      ? {
          zh: "有 HTML 标签（如 <think>）或邮件抬头可能遮住了部分字段，因此没有执行。请把标签放进反引号，去掉上方像邮件抬头的行，再重发。",
          en: "An HTML tag, such as <think>, or a mail's header may hide some of the fields, so nothing was carried out. Put the tag in backticks, leave the header out, and post it again.",
        }
      : {
          zh: `/${kind} 在列表、标题或 HTML 元素里，或紧跟在引用、邮件抬头之后，因此没有执行。请把它单独发一条评论。HTML 标签请放进反引号。`,
          en: `/${kind} is in a list, a heading or an HTML element, or follows a quote or a mail's header, so it was not carried out. Post it in a comment of its own. Put any HTML tag in backticks.`,
        },
  "fenced-request": () => ({
    zh: "代码块旁边还有别的文字，所以它只被当作示例。要执行，请去掉代码块，或只发代码块。",
    en: "A code block beside other text is only an example. To act on it, post it without the fence, or with nothing else.",
  }),
  "bad-session-id": (word) => ({
    zh: `“${word}”不是会话 id。id 是 bifrost 紧接主题，不含分隔符，如 bifrostSkillArch。`,
    en: `"${word}" is not a session id. An id is "bifrost" and a topic with no separators, such as bifrostSkillArch.`,
  }),
  "missing-section": (sections) => ({
    zh: `汇总缺少这些部分：${sections}。`,
    en: `The summary lacks: ${sections}.`,
  }),
  "near-miss": (_, kind) =>
    kind === "dispatch"
      ? {
          zh: "这像是派单，但读不出各个字段，因此没有执行。请每个字段占一行，整条重发。",
          en: "This looks like a dispatch, but its fields can't be read, so it was not carried out. Post it again with one field on each line.",
        }
      : {
          zh: `/${kind} 名字写得不对，或前后带着别的符号或文字，因此没有执行。如果确实要执行，请顶格单独发一行。`,
          en: `/${kind} is misspelt or has other marks or words around it, so it was not carried out. If you mean it, post it plain, at the start of a line.`,
        },
  "unknown-flag": (flag, kind) => ({
    zh: `/${kind} 没有“${flag}”这个选项，因此没有执行。`,
    en: `/${kind} has no flag "${flag}", so it was not carried out.`,
  }),
  "garbled-text": () => ({
    zh: "评论里的中文成了问号或乱码：发送时的编码不是 UTF-8。请把正文存成 UTF-8 文件再发（gh issue comment --body-file），或改用英文字段名。",
    en: "The comment's Chinese arrived as question marks or garbled characters: it was sent in an encoding other than UTF-8. Post it from a UTF-8 file (gh issue comment --body-file), or use the English keys.",
  }),
  "too-long": (limit) => ({
    zh: `超出上限（${limit}），没有执行。请缩短，或分几条评论发。`,
    en: `Over a limit (${limit}), so it was not carried out. Shorten it, or spread it over several comments.`,
  }),
  "too-complex": (limit) => ({
    zh: `这条评论太长或嵌套太深（${limit}），其中的命令都没有执行。请把命令单独发一条评论。`,
    en: `This comment is too long or too deeply nested to read (${limit}), so nothing in it was carried out. Post the command in a comment of its own.`,
  }),
};

/** The command that the writer seems to have meant, unless it was cut short. */
export function cleanCommand({ code, detail }: Problem): string | undefined {
  const holdsCommand = code === "misplaced-command" || code === "near-miss";
  return holdsCommand && detail && !detail.endsWith("…") ? detail : undefined;
}

function nextFor(problem: Problem, language: Language): string {
  const { code, kind = "help" } = problem;
  const clean = cleanCommand(problem);
  if (clean) return clean;
  // English keys get through whatever the encoding.
  if (code === "garbled-text") return formOf(kind === "help" ? "dispatch" : kind).en;
  if (code === "unknown-agent" && kind !== "dispatch" && kind !== "stage-block") return `/${kind} as <agent>`;
  return formOf(kind)[language];
}

/** Plain text, which may hold the user's own words: escape `cause`, and show `next` as code. */
export function describeProblem(problem: Problem, language: Language): { cause: string; next: string } {
  const cause = causes[problem.code](problem.detail ?? "", problem.kind ?? "help")[language];
  return { cause, next: nextFor(problem, language) };
}

import { type CommandTaking, specOf, takes } from "../protocol/commands/table.ts";
import { type Request, reportedFailureKinds } from "../protocol/model/requests.ts";
import { stageNamed } from "../protocol/model/stages.ts";
import { bareName, fold, unwrap, withoutFinalPunctuation } from "../text/normalize.ts";
import { readFlags } from "./flags.ts";
import { hasDamagedSpeaker, isDamaged } from "./garbled.ts";
import { limits } from "./limits.ts";
import { type SlashCommand, slashCommands } from "./prefilter.ts";
import { isAgentId, isProblem, problem, type Reading, type ReadOptions, splitSpeaker, tooLong } from "./results.ts";

export interface CommandLine {
  name: SlashCommand;
  /** The rest of the line, as typed. */
  words: string;
}

const mentions = /^ {0,3}(?:@(?!ack(?![\w-])|reason\b)[\p{L}\p{N}_-]{1,100}(?:\[bot\])?[ \t,:、]{1,8}){0,5}/iu;
// `/lock.json`, `/sign-off` and `/status/200` are not commands.
const command = /^(\*\*)?(?:\/([a-z]+)|@(ack))(?![\w/]|[-.][a-z\d])/i;

/** The command that starts a line, if it is one of ours. */
export function commandOn(line: string): CommandLine | undefined {
  const head = fold(line.slice(0, 600));
  const start = mentions.exec(head)?.[0].length ?? 0;
  const match = command.exec(head.slice(start));
  const name = slashCommands.find((known) => known === (match?.[2] ?? match?.[3])?.toLowerCase());
  if (!match || !name) return undefined;
  const words = line.slice(start + match[0].length);
  if (!match[1]) return { name, words: words.trim() };
  return words.includes("**") ? { name, words: words.replace("**", "").trim() } : undefined;
}

function withoutLeadingPunctuation(text: string): string {
  return text.replace(/^(?:[\s:：,，;；。、—–]|--?(?=\s)|(?:\\r)?\\n)+/, "");
}

/** The first word, without marks, and what follows it. */
function firstWord(text: string): [string, string] {
  const match = /^(?:`[^`]+`|[a-d](?:-[a-z]+)?(?=:)|[^\s,，;；：。、]+)/i.exec(text)?.[0] ?? "";
  return [unwrap(withoutFinalPunctuation(fold(match))), withoutLeadingPunctuation(text.slice(match.length))];
}

const reasonMark = /^(?:[@＠]reason\b[ \t]*[=:＝：]?|(?:reason|原因|理由)[ \t]*[=:＝：])/i;

function reasonIn(words: string, below = ""): string {
  const text = withoutLeadingPunctuation(`${words}\n${below}`).replace(reasonMark, "").trim();
  return /[\p{L}\p{N}\p{So}]/u.test(text) ? text : "";
}

/** Words that ask, hedge, put off or talk about the command, where a reason would say why. */
const notAReason = new RegExp(
  [
    "^(?:is|isn't|was|will|would|won't|can|could|should|does|doesn't|did|means|needs to|works|command|if|when|once|after|unless|until|only|or|and|later|tomorrow|not yet|not now|not needed yet|that|it if|this if)\\b",
    "\\b(?:maybe|perhaps|might|don't (?:do|cancel|unlock))\\b",
    "^(?:是(?!因)|会|會|可以|能|的|命令|指令|这个命令|之[前后後]|以[后後]|[后後前](?![续續面端提])|如果|要是|等|明天|稍[后後]|先[不别別]|暂时不要|不要(?!了)|[别別]|和|或|用[来來于於])",
    // The usage copied as it stands, or something less than the task.
    String.raw`^\[(?:#task|#任务号|stage\|path|工序\|路径)\]|^(?:stage |工序 ?)?[a-d](?:-(?:draft|refine|audit|sign))?$`,
    "^(?:my|the) (?:last |previous )?(?:rejection|objection|signature|approval|comment)$|^(?:我的|[刚剛]才的?|上一[条條])(?:[异異][议議]|[驳駁]回|打回|[签簽]字|[评評][论論])$",
    "也[许許]|或[许許]|再[说說]|要不要|是否|[吗嗎呢?]$",
  ].join("|"),
  "i",
);

/** Unlocking and cancelling destroy work, so free text counts as their reason only if it reads like one. */
function destructiveReason(
  kind: "unlock" | "cancel",
  words: string,
  options: ReadOptions,
): Reading | { reason?: string } {
  const reason = reasonIn(words);
  if (reasonMark.test(words)) return reason ? { reason } : {};
  const stranger = /^as\s+(\S+)$/i.exec(reason)?.[1];
  if (stranger && options.isAgent) return problem("unknown-agent", kind, stranger);
  if (notAReason.test(fold(withoutFinalPunctuation(words)))) return problem("unclear-reason", kind, words);
  return reason ? { reason } : {};
}

function looksLikeStage(word: string): boolean {
  return /^(?:[A-Z]|[a-z]-(?:draft|refine|audit|sign)|[A-D]-[a-z]+)$/.test(word) && word !== "I";
}

function readSign(words: string): Reading {
  const request: Reading = { kind: "sign" };
  for (const typed of fold(words)
    .split(/[\s,、]+/, 4)
    .filter(Boolean)) {
    const word = unwrap(typed.replace(/^(?:stage|commit)=/i, ""));
    const stage = stageNamed(word);
    if (stage && !request.stage) request.stage = stage;
    else if (/^[\da-f]{7,64}$/i.test(word) && !request.commit) request.commit = word.toLowerCase();
    else if (!stage && looksLikeStage(word)) return problem("unknown-stage", "sign", word);
    else return problem("bad-arguments", "sign", words);
  }
  return request;
}

function readStage(kind: CommandTaking<"stage">, words: string): Reading {
  const word = unwrap(fold(words).replace(/^stage=/i, ""));
  const stage = stageNamed(word);
  const request: Request = { kind, ...(stage && { stage }) };
  if (stage || words === "") return request;
  return looksLikeStage(word) ? problem("unknown-stage", kind, word) : problem("bad-arguments", kind, words);
}

function readUnlock(words: string, options: ReadOptions): Reading {
  const [word, rest] = firstWord(words);
  const stage = stageNamed(word);
  // In "/unlock a typo slipped in", `a` is no stage.
  if (word === "a" && /^[a-z]/.test(rest) && !reasonMark.test(rest)) return problem("unclear-reason", "unlock", words);
  if (!stage && looksLikeStage(word)) return problem("unknown-stage", "unlock", word);
  const isPath = !reasonMark.test(words) && (words.startsWith("`") || /[/*]|\.[a-z][a-z\d]{0,9}$/i.test(word));
  const target = stage ? { stage } : isPath ? { path: word } : undefined;
  return { kind: "unlock", ...target, ...destructiveReason("unlock", target ? rest : words, options) };
}

function readCancel(words: string, options: ReadOptions): Reading {
  const folded = fold(words);
  const match = /^(?:(?:task|issue|任[务務]) ?)?(?:#([1-9]\d{0,9})(?!\w)|([1-9]\d{0,9})$)/i.exec(folded);
  const rest = withoutLeadingPunctuation(words.slice(match?.[0].length));
  // A task named in any other way must not fall back to cancelling this thread's task.
  if (/^(?:(?:task|issue|任[务務]) ?)?(?:\d+(?:\s|$)|[\w./`(-]{0,140}#|https?:)/i.test(fold(rest))) {
    return problem("bad-arguments", "cancel", words);
  }
  const task = match ? { task: Number(match[1] ?? match[2]) } : {};
  return { kind: "cancel", ...task, ...destructiveReason("cancel", rest, options) };
}

/** Where a rejection names its stage: as it should, with a stage block's key or the usage's brackets, or at the end. */
const stageOptions = [
  /^to[ \t]*[=:][ \t]*`?([a-z-]+|[^\s`]*)`?/i,
  /^[[(]?(?:to|@?stage)=([a-d](?:-[a-z]+)?)(?![\w-])[\])]?/i,
  /(?: |[,。;]| ?[[(])to=([a-z-]+)[\])]?[.。]?$/i,
];

function readReject(words: string, below: string): Reading {
  const folded = fold(words);
  const option = stageOptions.map((form) => form.exec(folded)).find(Boolean);
  const to = stageNamed(option?.[1] ?? "");
  if (option && !to) return problem("unknown-stage", "reject", option[1]);
  const reason = reasonIn(
    words.slice(0, option?.index ?? 0) + words.slice(option ? option.index + option[0].length : 0),
    below,
  );
  return reason ? { kind: "reject", ...(to && { to }), reason } : problem("missing-reason", "reject");
}

function readFail(words: string, below: string): Reading {
  const word = /^`?([a-z]+)`?/i.exec(fold(words));
  const failure = reportedFailureKinds.find((kind) => kind === word?.[1]?.toLowerCase());
  if (!failure) return problem("bad-arguments", "fail", words);
  const reason = reasonIn(words.slice(word?.[0].length), below);
  return reason ? { kind: "fail", failure, reason } : problem("missing-reason", "fail");
}

function readWords(
  name: Exclude<CommandLine["name"], "bifrost">,
  words: string,
  below: string,
  options: ReadOptions,
): Reading {
  const bare = withoutFinalPunctuation(words);
  if (takes(name, "nothing")) {
    const request: Request = { kind: name };
    return bare === "" || specOf(name).prose === "ignored" ? request : problem("bad-arguments", name, words);
  }
  if (takes(name, "stage")) return readStage(name, bare);
  if (takes(name, "text")) {
    const text = reasonIn(words, below);
    const request: Request = { kind: name, text };
    return text ? request : problem("missing-reason", name);
  }
  switch (name) {
    case "sign":
      return readSign(bare);
    case "unlock":
      return readUnlock(words, options);
    case "cancel":
      return readCancel(words, options);
    case "reject":
      return readReject(words, below);
    case "fail":
      return readFail(words, below);
  }
}

/** In `as checker: too short`, the speaker comes first. In `as writer has not finished`, `as` is English. */
function withSpeakerLast(words: string, options: ReadOptions): string {
  const match = /^(to=\S+ )?(as ([^\s:,]{1,100}))(?: ?[:,] ?| (?=\p{sc=Han})(?!所|[说說]))(?=\S)/iu.exec(
    fold(words.slice(0, 200)),
  );
  const [whole = "", to = "", speaker, agent = ""] = match ?? [];
  if (!match || !options.isAgent?.(bareName(agent)) || splitSpeaker(words, true, options).spoken.as) return words;
  return `${to}${words.slice(whole.length)} ${speaker}`;
}

/** Reads any command but `/bifrost`. `below` is the prose under it, where a reason or a lesson may go on. */
export function readCommand(
  name: Exclude<SlashCommand, "bifrost">,
  typed: string,
  below: string,
  options: ReadOptions,
): Reading {
  const { prose } = specOf(name);
  const [ignoresProse, strict] = [prose === "ignored", prose === "refused"];
  const flags = readFlags(name, ignoresProse ? (typed.split(/(?:\\r)?\\n/, 1)[0] ?? "") : typed);
  const words = withSpeakerLast(withoutLeadingPunctuation(flags.words), options);
  const onlySpeaker =
    ignoresProse && /^as\s+\S+$/i.test(words) && !/^as\s+(?:[a-z]+ed|usual|always|well)\W?$/i.test(words);
  const { rest, spoken, stranger } = splitSpeaker(words, !strict && !onlySpeaker, options);
  if (hasDamagedSpeaker(flags.as === undefined ? words : `as ${flags.as}`)) return problem("garbled-text", name, typed);
  if (flags.as !== undefined) {
    const agent = bareName(flags.as);
    const isMaintainer = agent.toLowerCase() === "maintainer";
    if (!isMaintainer && !(options.isAgent ?? isAgentId)(agent)) return problem("unknown-agent", name, flags.as);
    spoken.as = isMaintainer ? "maintainer" : agent;
  }
  if (flags.problem) return { ...flags.problem, ...spoken };
  if (!ignoresProse && words.length + (takesText(name) ? below.length : 0) > limits.field) {
    return { ...tooLong(name, "characters", limits.field), ...spoken };
  }
  const mistyped = prose === "one-line" && /-.*\d/.test(stranger ?? "");
  if (stranger && (strict || onlySpeaker || mistyped)) return problem("unknown-agent", name, stranger);
  const reading = readWords(name, rest, below, options);
  const isLost = isProblem(reading) && reading.code === "missing-reason" && isDamaged(rest.split(" ").at(-1) ?? "");
  return { ...(isLost ? problem("garbled-text", name, typed) : reading), ...spoken };
}

/** Whether a command's words may go on below its line. */
export function takesText(name: SlashCommand): boolean {
  return name !== "bifrost" && specOf(name).prose === "many-lines";
}

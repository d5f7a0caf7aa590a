import { hasFlag, specOf } from "../protocol/commands/table.ts";
import type { Problem } from "../protocol/model/problems.ts";
import { stageNamed } from "../protocol/model/stages.ts";
import { fold, unwrap } from "../text/normalize.ts";
import type { SlashCommand } from "./prefilter.ts";
import { problem } from "./results.ts";

type Name = Exclude<SlashCommand, "bifrost">;

export interface Flags {
  /** The command's words as they are written without flags. */
  words: string;
  as?: string;
  problem?: Problem;
}

/** The flags besides `--as`, by command or else by type of argument, with what stands for each in front of its value. */
const known: Partial<Record<Name | "stage" | "text" | "nothing" | "custom", Record<string, string>>> = {
  sign: { stage: "", commit: "" },
  unlock: { stage: "", path: "`", reason: "@reason=" },
  cancel: { task: "#", reason: "@reason=" },
  reject: { to: "to=", stage: "to=", reason: "@reason=" },
  fail: { kind: "", reason: "@reason=" },
  stage: { stage: "" },
  text: { text: "@reason=", reason: "@reason=" },
};

/** A word that may stand before a flag without being the start of free text. Where there is none, any word may. */
const operands: Partial<Record<Name, RegExp>> = {
  unlock: /^(?:[a-d](?:-[a-z]+)?|\S*[/.*]\S*)\s+/i,
  cancel: /^#\d+\s+/,
  reject: /^to ?[=:] ?[a-z-]+:?\s+/i,
  fail: /^(?:credential|content|other):?\s+/i,
};

// Keyboards and editors turn `--` into a dash.
const flag = String.raw`(--?|[—–]{1,2})([a-z][a-z\d-]{0,40})`;
const value = String.raw`"[^"]*"|'[^']*'|\x60[^\x60]*\x60|(?!--)\S+`;
const leading = new RegExp(String.raw`^${flag}(?![a-z\d-])(\s*[=:]\s*|\s*)`, "i");
const leadingValue = new RegExp(`^(?:${value})`);
const trailing = new RegExp(String.raw`\s${flag}(?:(=|\s+)(${value}))?$`, "i");
const stageWord = /^(?:[A-HJ-Z]|[A-Za-z]-(?:draft|refine|audit|sign))(?![\w'’-])/;

/** `to A: why` and `to A why`, but not `to a reader it is dull`. */
function withStageOption(words: string): string {
  const head = fold(words.slice(0, 40));
  const to = /^to\s+(?:stage\s+)?/i.exec(head)?.[0] ?? "";
  const rest = head.slice(to.length);
  return to && (stageWord.test(rest) || /^[a-z]\s*:/i.test(rest)) ? `to=${words.slice(to.length)}` : words;
}

/** Takes the flags off both ends of a command's words. One inside free text is part of that text. */
export function readFlags(name: Name, typed: string): Flags {
  const { takes, prose } = specOf(name);
  const marks = new Map(Object.entries({ ...(known[name] ?? known[takes.type]), as: "" }));
  const given = new Map<string, string>();
  const before: string[] = [];
  let fault: Problem | undefined;
  let reason = "";
  let rest = name === "reject" ? withStageOption(typed.replace(/^[\s:：,，]+/, "")) : typed.replace(/^[\s:：,，]+/, "");

  function take(key: string, text: string): void {
    const word = unwrap(text);
    const slot = name === "reject" && key === "stage" ? "to" : key;
    if (word === "" || given.has(slot)) fault ??= problem("bad-arguments", name, `--${key} ${text}`);
    else if (slot === "stage" && !stageNamed(word)) fault ??= problem("unknown-stage", name, word);
    given.set(slot, word);
  }

  // A closing `as` stays where it is, after the flags that stand before it.
  const speaker = /\sas\s+\S+$/i.exec(fold(rest.slice(-120)))?.[0].length ?? 0;
  const closing = rest.slice(rest.length - speaker);
  rest = rest.slice(0, rest.length - speaker);
  const isMarked = /reason\b|原因[=:：]|理由[=:：]/i.test(
    fold(rest.slice(0, 300)).replace(/(?<![@-])reason\b(?! ?[=:])/gi, ""),
  );
  for (let count = 0; count < 5; count++) {
    const start = Math.max(0, rest.length - 300);
    const match = trailing.exec(fold(rest.slice(start)));
    const [, dashes = "", word = "", joint, text = ""] = match ?? [];
    const key = word.toLowerCase();
    if (!match || dashes === "-" || marks.get(key) === "@reason=") break;
    if (!marks.has(key)) {
      // A reason may well end by naming some program's option, but a mistyped flag must not be lost in it.
      const isOption = dashes === "--" && (!joint || joint === "=" || stageWord.test(text) || name !== "reject");
      if (isOption && hasFlag(name, "undoes") && !isMarked) fault = problem("unknown-flag", name, dashes + word);
      break;
    }
    take(key, rest.slice(rest.length - text.length));
    rest = rest.slice(0, start + match.index).trimEnd();
  }

  for (let count = 0; count < 10; count++) {
    const head = fold(rest.slice(0, 300));
    const [whole = "", dashes = "", word = "", joint = ""] = leading.exec(head) ?? [];
    const key = word.toLowerCase();
    if (!whole) {
      const operand = (prose === "refused" ? /^\S+\s+/ : operands[name])?.exec(head)?.[0];
      if (!operand) break;
      before.push(rest.slice(0, operand.length).trim());
      rest = rest.slice(operand.length);
      continue;
    }
    const after = head.slice(whole.length);
    // `—too short` is a dash and a reason, and so is `—to be frank`.
    const isDash = /[—–]/.test(dashes) && !joint.includes("=") && !stageWord.test(after);
    if (isDash && (!marks.has(key) || (key === "to" && !/^[a-d]\b/.test(after)))) break;
    if (!marks.has(key)) {
      fault = problem("unknown-flag", name, dashes + word);
      break;
    }
    rest = rest.slice(whole.length);
    if (marks.get(key) === "@reason=") {
      [reason, rest] = [`@reason=${unwrap(rest)}`, ""];
      break;
    }
    const length = leadingValue.exec(after)?.[0].length ?? 0;
    take(key, rest.slice(0, length));
    rest = rest.slice(length).trimStart();
  }

  const spelled = [...given].flatMap(([key, word]) => {
    if (key === "as") return [];
    return key === "path" ? `\`${word}\`` : `${marks.get(key)}${key === "task" ? word.replace(/^#/, "") : word}`;
  });
  if (given.has("to") && before.length > 0) fault ??= problem("bad-arguments", name, typed);
  const words = [...spelled, ...before, rest, reason].filter(Boolean).join(" ") + closing;
  return { words, as: given.get("as"), problem: fault };
}

import { hasFlag, specOf } from "../protocol/commands/table.ts";
import type { Problem } from "../protocol/model/problems.ts";
import type { RequestKind } from "../protocol/model/requests.ts";
import { readLinePrefix, withoutFinalPunctuation } from "../text/normalize.ts";
import { type CommandLine, commandOn, readCommand, takesText } from "./commands.ts";
import {
  areAlternatives,
  closingRejection,
  decoratedCommand,
  framesExample,
  isVerdictLabel,
  meantLines,
} from "./decoration.ts";
import { readBifrost } from "./discussion.ts";
import { takeDispatches } from "./dispatch.ts";
import { limits } from "./limits.ts";
import { isFence, type Line } from "./lines.ts";
import { withNameMended } from "./misnamed.ts";
import { proseBelow } from "./prose-below.ts";
import { type Found, isProblem, type Reading, type ReadOptions, splitSpeaker } from "./results.ts";

/** Whether a command that takes no free text runs into a literal `\n`, and so can't be obeyed as typed. */
export function isCutShort({ name, words }: CommandLine): boolean {
  return ["refused", "one-line"].includes(specOf(name).prose) && /^(?:[^\\]{0,120})(?:\\r)?\\n/.test(words);
}

function nearMiss(kind: RequestKind, clean: string | undefined, as: string | undefined): Problem {
  const detail = clean
    ?.trim()
    .slice(0, limits.field)
    .replace(/[\ud800-\udbff]$/, "");
  return { code: "near-miss", kind, ...(detail && { detail }), ...(as && { as }) };
}

function readNearMiss({ name, words }: CommandLine, below: string, options: ReadOptions): Reading | undefined {
  const clean = `/${name} ${words}`.trim();
  if (name === "bifrost") {
    const opening = readBifrost(words, [], options);
    return isProblem(opening) ? undefined : nearMiss(name, clean, opening.as);
  }
  const reading = readCommand(name, words, below, options);
  const { as } = reading;
  const bare = as ? `/${name} as ${as}` : `/${name}`;
  if (hasFlag(name, "readOnly")) {
    const { rest } = splitSpeaker(words, true, options);
    return withoutFinalPunctuation(rest) === "" ? nearMiss(name, bare, as) : undefined;
  }
  if (!isProblem(reading)) {
    if (name === "ack") return { kind: "ack", nearMiss: true, ...(as && { as }) };
    return nearMiss(name, takesText(name) ? `${clean}\n${below}` : clean, as);
  }
  if (reading.code === "unclear-reason" || /^[?？]|[吗嗎][?？]?$/.test(name === "reject" ? "" : words))
    return undefined;
  // With no clean form to offer, the reply shows the command's usage.
  const isRemark = reading.code === "bad-arguments" && specOf(name).prose === "refused";
  return nearMiss(
    name,
    isRemark ? bare : reading.code === "too-long" && takesText(name) ? `${clean}\n${below}` : undefined,
    as,
  );
}

/** Whether a list item is one of several commands, or one step of a plan: `Next steps:`, `- [ ] /sign`. */
function isListed(lines: Line[], index: number, { name }: CommandLine, leadIn: string): boolean {
  const { text } = lines[index] as Line;
  if (!readLinePrefix(text).bullet) return false;
  if (/^[\s*+-]*\[ \]/.test(text)) return true;
  if (!/[:：]\**$/.test(leadIn.slice(-10)) || isVerdictLabel(leadIn)) return false;
  const neighbours = [lines[index - 1], lines[index + 1]].map((line) => decoratedCommand(line?.shown ?? "")?.name);
  return name !== "reject" || neighbours.includes("sign");
}

/** Whether the nearest line above or below offers the other of `/sign` and `/reject`. */
function isAlternative(lines: Line[], index: number, text: string): boolean {
  return [-1, 1].some((step) =>
    areAlternatives(text, lines[index + step]?.shown || (lines[index + 2 * step]?.shown ?? "")),
  );
}

/** Whether a line of code is a rejection that opens its fence, and is not presented as an example. */
function isFencedRejection(lines: Line[], index: number, leadIn: string): boolean {
  const textAt = (line: number): string => lines[line]?.text ?? "";
  if (!isFence(textAt(index - 1)) || commandOn(textAt(index))?.name !== "reject") return false;
  let close = index + 1;
  while (close < lines.length && !isFence(textAt(close))) close++;
  return !framesExample(leadIn, textAt(close + 1) + textAt(close + 2));
}

/** Whether a rejection may be code by accident: a script indented it, or a fence above it was never closed. */
function isStrayCode({ text }: Line, fence: "none" | "open" | "unclosed", leadIn: string): boolean {
  return fence !== "open" && commandOn(text.trim())?.name === "reject" && !framesExample(leadIn, "");
}

/** The near miss on a line. One that has been read as a command may still hold a second. */
function commandMeant(line: string, isRead: boolean): CommandLine | undefined {
  if (!isRead) return closingRejection(line) ?? decoratedCommand(withNameMended(line));
  const first = commandOn(line);
  if (!first || takesText(first.name)) return undefined;
  const second = first.words.replace(/^[\s,;&，；、]+/, "");
  // `/ack, /sign when it is done` is a plan, and `/help /reject` a question.
  const isChained = first.name === "ack" && /^\/(?:reject\b|[a-z]+[.。]?$)/i.test(second);
  return closingRejection(line) ?? (isChained ? decoratedCommand(second) : undefined);
}

/** A dispatch on one line, with a literal `\n` between its fields. */
function flattenedDispatch(pieces: string[], options: ReadOptions): Problem | undefined {
  if (pieces.length < 7 || pieces.length > limits.lines) return undefined;
  const lines = pieces.map((text): Line => ({ text, shown: text, typed: text, role: "own" }));
  const reading = takeDispatches(lines, options)[0]?.reading;
  return reading && nearMiss("dispatch", isProblem(reading) ? undefined : pieces.join("\n"), reading.as);
}

/** Commands behind only decoration: the first of each kind that the comment does not already hold. */
export function findNearMisses(lines: Line[], found: Found[], options: ReadOptions): Found[] {
  const misses: Found[] = [];
  const kinds = new Set(found.map(({ reading }) => reading.kind));
  const read = new Set(found.map(({ line }) => line));
  const written = lines.filter(({ shown }) => shown.trim() !== "");
  // Each try searches the lines below, so their number is bounded.
  const tries = new Map<string, number>();
  let [leadIn, aboveCode] = ["", ""];
  let fence: "none" | "open" | "unclosed" = "none";
  const lastFence = lines.findLastIndex(({ role, text }) => role === "code" && isFence(text));
  for (const [index, line] of lines.entries()) {
    const { role, shown } = line;
    const isCode = role === "code";
    if (!isCode) fence = "none";
    else if (isFence(line.text)) fence = fence !== "none" ? "none" : index === lastFence ? "unclosed" : "open";
    // Code beside other text is an example, unless it stands as the verdict.
    const isMeant =
      isCode &&
      (isFence(shown) ||
        isVerdictLabel(leadIn) ||
        line === written[0] ||
        isFencedRejection(lines, index, leadIn) ||
        isStrayCode(line, fence, aboveCode));
    const pieces = isMeant || role === "own" || role === "lazy" || role === "doubtful" ? meantLines(shown) : [];
    const add = (reading: Reading | undefined): void => {
      if (!reading) return;
      misses.push({ line: index, reading });
      kinds.add(reading.kind);
    };
    if (!kinds.has("dispatch")) add(flattenedDispatch(pieces, options));
    for (const [position, piece] of pieces.entries()) {
      const command = commandMeant(piece, position === 0 && read.has(index));
      if (!command || kinds.has(command.name)) continue;
      const { name } = command;
      const isIndented = /^(?: {4}|\t)/.test(piece) && !readLinePrefix(piece).bullet;
      // Where words may be code or hidden, only a rejection is worth the doubt.
      if (name !== "reject" && (isIndented || role === "lazy" || role === "doubtful")) continue;
      if (name === "bifrost" && written.length > 1) continue;
      if (isListed(lines, index, command, leadIn) || isAlternative(lines, index, piece)) continue;
      tries.set(name, (tries.get(name) ?? 0) + 1);
      if ((tries.get(name) ?? 0) > limits.requests) continue;
      const end = pieces.findIndex((next, at) => at > position && commandOn(next));
      const rest = pieces.slice(position + 1, end < 0 ? undefined : end).join("\n");
      const below = position < pieces.length - 1 ? rest.trim() : proseBelow(lines, index, command, options);
      add(readNearMiss(command, below, options));
    }
    if (shown.trim() !== "" && !readLinePrefix(shown).bullet && !(isCode && isFence(shown))) leadIn = shown.trim();
    if (!isCode) aboveCode = leadIn;
  }
  return misses;
}

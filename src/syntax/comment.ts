import { setImmediate } from "node:timers/promises";
import type { Problem } from "../protocol/model/problems.ts";
import type { Request } from "../protocol/model/requests.ts";
import { readLinePrefix, withoutFinalPunctuation } from "../text/normalize.ts";
import { type CommandLine, commandOn, readCommand, takesText } from "./commands.ts";
import { readBifrost, readSummary, startsSummary } from "./discussion.ts";
import { takeDispatches } from "./dispatch.ts";
import { findGarbled } from "./garbled.ts";
import { limits } from "./limits.ts";
import { isFence, type Line, readLines } from "./lines.ts";
import { findMisshapenForms } from "./misshapen-forms.ts";
import { findNearMisses, isCutShort } from "./near-misses.ts";
import { lineOfRejection, mayHoldRequest } from "./prefilter.ts";
import { proseBelow } from "./prose-below.ts";
import { type Found, isProblem, problem, type Reading, type ReadOptions, splitSpeaker } from "./results.ts";
import { takeStageBlockStarts, takeStageBlocks } from "./stage-block.ts";

export interface CommentReading {
  requests: Request[];
  problems: Problem[];
}

/** A hint for what is probably meant as a command but can't safely be obeyed where it stands. */
function misplaced(lines: Line[], index: number, isWholeComment: boolean, options: ReadOptions): Problem | undefined {
  const { role, text, shown } = lines[index] as Line;
  if (role !== "lazy" && role !== "doubtful" && !(role === "own" && isWholeComment)) return undefined;
  const { body } = readLinePrefix(role === "doubtful" ? shown : text);
  if (role === "own" && /^[@＠]lock$/i.test(body)) return problem("bad-arguments", "lock", body);
  if (role === "own" && /^[@＠]lock ?[=＝:：] ?false$/i.test(body)) return problem("lock-required", "lock");
  const command = commandOn(body);
  if (!command || command.name === "bifrost" || (command.name === "ack" && role === "own")) return undefined;
  // Only a rejection always gives a reading, which bounds how often the lines below are searched.
  const below = command.name === "reject" ? proseBelow(lines, index, command, options) : "";
  const reading = readCommand(command.name, command.words, below, options);
  if (isProblem(reading)) return reading.kind === "reject" ? reading : undefined;
  return { ...problem("misplaced-command", command.name, body), ...(reading.as && { as: reading.as }) };
}

/** A command's words with an `as` that has slipped to the next line. Without it, another agent may be taken to speak. */
function wordsWithSpeaker({ name, words }: CommandLine, next: Line | undefined, options: ReadOptions): string {
  if (next?.role !== "own" || takesText(name) || splitSpeaker(words, true, options).spoken.as) return words;
  const { rest, spoken } = splitSpeaker(next.text, true, options);
  return spoken.as && rest === "" ? `${withoutFinalPunctuation(words)} as ${spoken.as}` : words;
}

function readCommands(lines: Line[], options: ReadOptions): Found[] {
  const found: Found[] = [];
  const onlyCommands = lines.every(({ text }) => /^(?:$|[/／@＠])/.test(readLinePrefix(text).body));
  for (const [index, line] of lines.entries()) {
    if (found.length > limits.requests) break;
    const command = line.role === "own" ? commandOn(line.text) : undefined;
    if (command && isCutShort(command)) continue;
    const reading =
      command && command.name !== "bifrost"
        ? readCommand(
            command.name,
            wordsWithSpeaker(command, lines[index + 1], options),
            proseBelow(lines, index, command, options),
            options,
          )
        : misplaced(lines, index, onlyCommands, options);
    if (reading) found.push({ line: index, reading });
  }
  return found;
}

/** An unpaired tag inside a dispatch is a word of one of its values. Elsewhere, a tag that hides fields is the fault. */
function takeDispatchesAmongTags(lines: Line[], options: ReadOptions): Found[] {
  if (!lines.some(({ typed }) => typed.includes("<"))) return takeDispatches(lines, options);
  const trusted = lines.map((line): Line => ({ ...line, role: line.role === "doubtful" ? "own" : line.role }));
  const ifTrusted = takeDispatches(trusted, options);
  const isTaken = (index: number): boolean => trusted[index]?.role === "taken";
  // On a dispatch's last line, a closing tag may be the end of the reasoning that drafted it.
  const isInside = (index: number): boolean =>
    isTaken(index) && isTaken(index + 1) && !ifTrusted.some(({ line }) => line === index + 1);
  const tagged = lines.flatMap((line, index) => (line.hasUnpairedTag ? index : []));
  const areWords = tagged.length > 0 && tagged.every(isInside);
  const found = areWords ? ifTrusted : takeDispatches(lines, options);
  const [first] = found.length > 0 ? found : ifTrusted;
  const isHidden = found.length === 0 || (first && isProblem(first.reading) && isWholeAsTyped(lines, options));
  if (areWords || isHidden) for (const [index, line] of lines.entries()) if (isTaken(index)) line.role = "taken";
  return first && isHidden ? [{ ...first, reading: problem("misplaced-command", "dispatch") }] : found;
}

function isWholeAsTyped(lines: Line[], options: ReadOptions): boolean {
  const typed = lines.map((line): Line => ({ ...line, text: line.typed, role: line.role === "code" ? "code" : "own" }));
  return takeDispatches(typed, options).some(({ reading }) => !isProblem(reading));
}

/** A whole dispatch or stage block in code beside other text, or after a stray tag, may be an example or may be meant. */
function hintAtFenced(lines: Line[], options: ReadOptions): Found[] {
  return (["code", "doubtful"] as const).flatMap((apart) => {
    const line = lines.findIndex(({ role }) => role === apart);
    if (line < 0) return [];
    const code = lines.map(
      (each): Line => ({ ...each, role: each.role === apart && !isFence(each.text) ? "own" : "taken" }),
    );
    const readings = [...takeStageBlocks(code, options), ...takeDispatches(code, options)].map(
      ({ reading }) => reading,
    );
    const whole = readings.find((reading): reading is Request => !isProblem(reading));
    return whole
      ? [{ line, reading: problem(apart === "code" ? "fenced-request" : "misplaced-command", whole.kind) }]
      : [];
  });
}

/** Nothing in a comment past a limit is obeyed, but a rejection in it must still stop a pass. */
function pastLimit(
  code: "too-long" | "too-complex",
  detail: string,
  text: string,
  options: ReadOptions,
): CommentReading {
  const line = lineOfRejection(text);
  const objection = line !== undefined && { kind: "reject" as const, ...splitSpeaker(line, true, options).spoken };
  return { requests: [], problems: [{ code, detail, ...objection }] };
}

/** A discussion's message or summary runs to the end of the comment, and nothing in it is obeyed. */
function readDiscussion(lines: Line[], options: ReadOptions): Reading[] {
  const [first, ...below] = lines;
  if (!first) return [];
  const command = commandOn(first.text);
  if (!command) return [readSummary(lines, options)];
  const message = readBifrost(command.words, below, options);
  if (isProblem(message) || message.kind !== "bifrost") return [message];
  // The rules refuse a dispatch inside a session, so they must hear of it.
  const opening: Line = { ...first, text: message.message.split("\n", 1)[0] ?? "" };
  const sameLine = opening.text !== "" && command.words.includes(opening.text);
  const dispatches = takeDispatches(sameLine ? [opening, ...below] : below, options).map(({ reading }) => reading);
  return [message, ...dispatches.filter((reading) => !isProblem(reading))];
}

/** Everything that a comment asks for, in the order written, and what could not be read. Never throws. */
export async function readComment(text: string, options: ReadOptions = {}): Promise<CommentReading> {
  if (!mayHoldRequest(text)) return { requests: [], problems: [] };
  const lines = await readLines(text, options);
  if ("limit" in lines) return pastLimit("too-complex", lines.limit, text, options);

  const cut = lines.findIndex(
    (line) => startsSummary(line) || (line.role === "own" && commandOn(line.text)?.name === "bifrost"),
  );
  const head = cut < 0 ? lines : lines.slice(0, cut);
  const garbled = findGarbled(head, options);
  let found: Found[] = [];
  // Each reader skips the lines that an earlier one took.
  for (const reader of [takeStageBlocks, takeDispatchesAmongTags, takeStageBlockStarts, readCommands, hintAtFenced]) {
    if (text.length > 4000) await setImmediate();
    found.push(...reader(head, options));
  }
  // Dispatches count all or not at all, and the damage is the cause of whatever else is wrong with them.
  if (garbled) found = [garbled, ...found.filter(({ reading }) => reading.kind !== "dispatch")];
  const discussion = readDiscussion(lines.slice(head.length), options);
  if (found.length + discussion.length > limits.requests) {
    return pastLimit("too-long", `requests > ${limits.requests}`, text, options);
  }
  if (text.length > 4000) await setImmediate();
  found.push(...findNearMisses(head, found, options));
  found.push(...findMisshapenForms(head, found));
  const readings = [...found.sort((one, other) => one.line - other.line).map(({ reading }) => reading), ...discussion];
  return {
    requests: readings.filter((reading): reading is Request => !isProblem(reading)),
    problems: readings.filter(isProblem),
  };
}

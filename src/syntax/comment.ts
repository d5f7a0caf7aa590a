import { setImmediate as breathe } from "node:timers/promises";
import type { Problem } from "../protocol/problems.ts";
import type { Request } from "../protocol/requests.ts";
import { mayHoldRequest } from "./candidates.ts";
import { commandOn, readCommand } from "./commands.ts";
import { readBifrost, readSummary, startsSummary } from "./discussion.ts";
import { takeDispatches } from "./dispatch.ts";
import { limits } from "./limits.ts";
import { isFence, type Line, readLines } from "./lines.ts";
import { type Found, isProblem, problem, type Reading, type ReadOptions } from "./reading.ts";
import { takeStageBlockStarts, takeStageBlocks } from "./stage-block.ts";
import { isRule, readMarks } from "./text.ts";

export { mayHoldRequest };

export interface CommentReading {
  requests: Request[];
  problems: Problem[];
}

/** The prose under a command: its paragraph, or the next one if the text so far only leads up to it. */
function proseBelow(lines: Line[], start: number, words: string): string {
  const prose: string[] = [];
  let leadsOn = /^(?:to ?[=:] ?\S+|credential|content|other)?\s*(?:as \S+)?$|[:：]$/i.test(words.slice(-200));
  for (let index = start; index < lines.length; index++) {
    const { text, role } = lines[index] as Line;
    if (role === "taken" || (role === "own" && (commandOn(text) || isRule(text)))) break;
    if (text.trim() === "" && !leadsOn) break;
    if (text.trim() === "" || isFence(text)) continue;
    prose.push(text.trimEnd());
    leadsOn = /[:：]$/.test(text.trimEnd()) || readMarks(text).heading;
  }
  return prose.join("\n");
}

/** A hint for what is probably meant as a command but can't safely be obeyed where it stands. */
function misplaced(line: Line, isWholeComment: boolean, options: ReadOptions): Problem | undefined {
  if (line.role !== "lazy" && !(line.role === "own" && isWholeComment)) return undefined;
  const { body } = readMarks(line.text);
  if (line.role === "own" && /^[@＠]lock$/i.test(body)) return problem("bad-arguments", "lock", body);
  if (line.role === "own" && /^[@＠]lock ?[=＝:：] ?false$/i.test(body)) return problem("lock-required", "lock");
  const command = commandOn(body);
  if (!command || command.name === "bifrost") return undefined;
  const reading = readCommand(command.name, command.words, "", options);
  return isProblem(reading) ? undefined : problem("misplaced-command", command.name, body);
}

function readCommands(lines: Line[], options: ReadOptions): Found[] {
  const found: Found[] = [];
  const onlyCommands = lines.every(({ text }) => /^(?:$|[/／@＠])/.test(readMarks(text).body));
  for (const [index, line] of lines.entries()) {
    if (found.length > limits.requests) break;
    const command = line.role === "own" ? commandOn(line.text) : undefined;
    const reading =
      command && command.name !== "bifrost"
        ? readCommand(command.name, command.words, proseBelow(lines, index + 1, command.words), options)
        : misplaced(line, onlyCommands, options);
    if (reading) found.push({ line: index, reading });
  }
  return found;
}

/** A whole dispatch or stage block in code beside other text may be an example or may be meant. */
function hintAtFenced(lines: Line[], options: ReadOptions): Found[] {
  const line = lines.findIndex(({ role }) => role === "code");
  if (line < 0) return [];
  const code = lines.map(
    (each): Line => ({ ...each, role: each.role === "code" && !isFence(each.text) ? "own" : "taken" }),
  );
  const readings = [...takeStageBlocks(code, options), ...takeDispatches(code, options)].map(({ reading }) => reading);
  const whole = readings.find((reading): reading is Request => !isProblem(reading));
  return whole ? [{ line, reading: problem("fenced-request", whole.kind) }] : [];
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
  const lines = await readLines(text);
  if ("limit" in lines) return { requests: [], problems: [{ code: "too-complex", detail: lines.limit }] };

  const cut = lines.findIndex(
    (line) => startsSummary(line) || (line.role === "own" && commandOn(line.text)?.name === "bifrost"),
  );
  const head = cut < 0 ? lines : lines.slice(0, cut);
  const found: Found[] = [];
  // Each reader skips the lines that an earlier one took.
  for (const reader of [takeStageBlocks, takeDispatches, takeStageBlockStarts, readCommands, hintAtFenced]) {
    if (text.length > 4000) await breathe();
    found.push(...reader(head, options));
  }
  const readings = [
    ...found.sort((one, other) => one.line - other.line).map(({ reading }) => reading),
    ...readDiscussion(lines.slice(head.length), options),
  ];
  if (readings.length > limits.requests) {
    return { requests: [], problems: [{ code: "too-long", detail: `requests > ${limits.requests}` }] };
  }
  return {
    requests: readings.filter((reading): reading is Request => !isProblem(reading)),
    problems: readings.filter(isProblem),
  };
}

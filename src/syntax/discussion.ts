import { type BifrostRequest, lenses } from "../protocol/model/requests.ts";
import { bareName, fold, readLinePrefix, unwrap, withoutFinalPunctuation } from "../text/normalize.ts";
import { limits } from "./limits.ts";
import type { Line } from "./lines.ts";
import { problem, type Reading, type ReadOptions, splitSpeaker } from "./results.ts";

export function isSessionId(word: string): boolean {
  return word.length <= limits.id && /^bifrost[\p{L}\p{N}]+$/iu.test(word);
}

const simplified: Record<string, string> = { 觀實: "观实", 破執: "破执" };
// `close` must end its line: "close the loop on…" is a message.
const optionPattern =
  /^(?:(?:--(?=\w+ )|(?:--)?(?=\w+ ?=))(target|lens|context)(?: ?= ?| )((?:[^\s,、]+[,、] ?(?!\w+=)){0,20}[^\s,、]*),?|--(no-context)(?!\S)|(?:--)?(close)[.。!]?$)\s*/i;

/** Sets one option on the request, or says that its value is wrong. */
function setOption(request: BifrostRequest, name: string, value: string): boolean {
  if (name === "close") request.close = true;
  else if (name === "no-context") request.context = false;
  else if (name === "target") {
    request.targets.push(...value.split(/[,、]/).map(bareName).filter(Boolean));
    return request.targets.length > 0 && request.targets.length <= limits.requests;
  } else if (name === "lens") {
    request.lens = lenses.find((lens) => lens === (simplified[value] ?? value));
    return request.lens !== undefined;
  } else {
    request.context = /^(?:on|true)$/i.test(value);
    return request.context || /^(?:off|false)$/i.test(value);
  }
  return true;
}

/** `words` is the rest of the `/bifrost` line, and `below` the rest of the comment. */
export function readBifrost(words: string, below: Line[], options: ReadOptions): Reading {
  const { rest, spoken } = splitSpeaker(words, true, options);
  const typedId = /^[^\s:：,，]*[\s:：,，]*/.exec(rest)?.[0] ?? "";
  const session = unwrap(withoutFinalPunctuation(fold(typedId)));
  if (!isSessionId(session)) return problem("bad-session-id", "bifrost", session);
  const request: BifrostRequest = { kind: "bifrost", session, targets: [], message: "", ...spoken };
  let text = rest.slice(typedId.length);
  for (let count = 0; count < limits.requests; count++) {
    const match = optionPattern.exec(fold(text.slice(0, 2000)));
    if (!match) break;
    const name = (match[1] ?? match[3] ?? match[4] ?? "").toLowerCase();
    if (!setOption(request, name, bareName(match[2] ?? ""))) return problem("bad-arguments", "bifrost", match[0]);
    text = text.slice(match[0].length);
  }
  const flag = /^--[a-z][a-z\d-]*/i.exec(fold(text.slice(0, 50)))?.[0];
  if (flag) return { ...problem("unknown-flag", "bifrost", flag), ...spoken };
  return { ...request, message: [text, ...below.map((line) => line.typed)].join("\n").trim() };
}

const summaryTitle = /^[*_]{0,3}(?:<[^<>]{1,100}> ?)?[【[][协協]作[汇匯彙][总總][】\]]/;

/** A `<Speaker>` on a line of its own makes what follows doubtful. */
function isSpoken({ role }: Pick<Line, "role">): boolean {
  return role === "own" || role === "doubtful";
}

export function startsSummary(line: Line): boolean {
  return isSpoken(line) && summaryTitle.test(readLinePrefix(line.text).body);
}

const sections = ["一致的观点", "分歧点", "我的综合判断"];
const sectionTitle =
  /^(?:\p{Extended_Pictographic}\ufe0f? ?)?[*_【[]{0,3}(?:[一二三1-3][、.)] ?)?(?:(一致的?[观觀][点點])|(分歧[点點])|我的[综綜]合判[断斷])(?: ?\([^()]{0,40}\))?(?:[*_】\]]{0,3} ?:(?:\*\*|__)?|[*_】\]]{1,3}|\s*$)/u;

/** A list that starts below its section's title may be indented as a whole, and trimming its first line would nest the rest. */
function sectionText([beside = "", ...below]: string[]): string {
  const indent = beside.trim() === "" ? (/^[ \t]*/.exec(below.find((line) => line.trim()) ?? "")?.[0] ?? "") : "";
  return [beside, ...below.map((line) => (line.startsWith(indent) ? line.slice(indent.length) : line))]
    .join("\n")
    .trim();
}

/** `lines` run from the summary's title to the end of the comment. */
export function readSummary(lines: Line[], options: ReadOptions): Reading {
  const bodies: string[][] = [[], [], []];
  let current: string[] | undefined;
  const title = readLinePrefix(lines[0]?.text ?? "").body.replace(summaryTitle, "");
  const { rest, spoken } = splitSpeaker(title, true, options);
  for (const line of [{ text: rest, typed: rest, role: "own" as const }, ...lines.slice(1)]) {
    const { body } = readLinePrefix(line.text);
    const match = isSpoken(line) ? sectionTitle.exec(fold(body.slice(0, 100))) : null;
    if (match) current = bodies[match[1] ? 0 : match[2] ? 1 : 2];
    current?.push(match ? body.slice(match[0].length) : line.typed);
  }
  const texts = bodies.map(sectionText);
  const missing = sections.filter((_, index) => !texts[index]);
  if (missing.length > 0) return problem("missing-section", "summary", missing.join(", "));
  const [agreements = "", disagreements = "", judgement = ""] = texts;
  return { kind: "summary", agreements, disagreements, judgement, ...spoken };
}

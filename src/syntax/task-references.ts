import { fenceOn, fold, readLinePrefix, splitLines, withoutInvisibles } from "../text/normalize.ts";
import { isSessionId } from "./discussion.ts";
import { readInline } from "./inline.ts";
import { limits } from "./limits.ts";

export interface TaskReference {
  repo?: string;
  number: number;
  form: "task" | "closing";
}

const repo = String.raw`[\w.-]{1,100}/[\w.-]{1,100}`;
const reference = String.raw`[\[<*]{0,3}(?:(${repo})?#|https?://[\w.:-]{1,100}/(${repo})/(?:issues|pull)/)([1-9]\d{0,9})(?!\w)`;
const taskLine = new RegExp(String.raw`^[|*_ ]{0,5}(?:任[务務]|task)[*_ ]{0,5}[:|][*_ \t]{0,20}${reference}`, "gi");
const closing = new RegExp(
  String.raw`(?<![\w-])(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)[*:]{0,5}[ \t]{1,20}${reference}`,
  "gi",
);

/** Blanks fenced and indented code, and quotes with the lines that run on from them. */
function withoutBlocks(lines: string[]): string[] {
  let fence: string | undefined;
  let within: "nothing" | "paragraph" | "quote" = "nothing";
  return lines.map((line) => {
    const { body, indent, bullet, heading } = readLinePrefix(line);
    const mark = fenceOn(body);
    if (fence) {
      if (mark === body && !bullet && mark.startsWith(fence)) fence = undefined;
      return "";
    }
    fence = mark;
    if (mark || body === "") within = "nothing";
    else if (body.startsWith(">")) within = "quote";
    else if (bullet || heading || (within === "nothing" && indent < 4)) within = "paragraph";
    return within === "paragraph" ? line : "";
  });
}

/** The issues that a pull request's body names as its task, in the order written. */
export function taskReferences(pullBody: string): TaskReference[] {
  if (!/[#＃/][\d０-９]/.test(pullBody)) return [];
  // `gh pr create --body "…\n…"` leaves the whole body on one line.
  const body = /[\r\n]/.test(pullBody.trim()) ? pullBody : pullBody.replace(/(?:\\r)?\\n/g, "\n");
  const typed = splitLines(withoutInvisibles(body)).slice(0, limits.lines);
  const lines = readInline(withoutBlocks(typed), {}, () => "…");
  const found = new Map<string, TaskReference>();
  for (const { shown, place } of lines) {
    if (place === "doubtful" || !/[#＃/][\d０-９]/.test(shown)) continue;
    const text = fold(readLinePrefix(shown).body);
    for (const [form, pattern] of [
      ["task", taskLine],
      ["closing", closing],
    ] as const) {
      for (const [, short, linked, number] of text.matchAll(pattern)) {
        const named = short ?? linked;
        found.set(`${form} ${named?.toLowerCase()} ${number}`, {
          ...(named && { repo: named }),
          number: Number(number),
          form,
        });
      }
    }
  }
  return [...found.values()];
}

/** The Bifrost session id that an issue's title starts with. */
export function sessionIdOf(title: string): string | undefined {
  const word = /^[[【`]?([\p{L}\p{N}]+(?:[-_./][\p{L}\p{N}])?)/u.exec(fold(withoutInvisibles(title)).trim())?.[1];
  return word && isSessionId(word) ? word : undefined;
}

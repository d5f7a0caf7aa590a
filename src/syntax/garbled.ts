import { bareName } from "../text/normalize.ts";
import { type Found, problem, type ReadOptions } from "./results.ts";

// What becomes of a Chinese key that passes through the wrong code page.
const lostKey = String.raw`\?{1,12}`;
const misreadKey = [
  String.raw`[^\s:]{0,8}\ufffd[^\s:]{0,8}?`,
  String.raw`[\u00b0-\u00ff][\u0080-\u25ff?]{1,14}?`,
  String.raw`(?:娲惧|浠诲|杈撳|鏈熸湜|绛惧瓧|绨藉瓧|閿|锟斤拷)[\p{sc=Han}\p{Co}?]{0,8}?`,
].join("|");
// A full-width colon is damaged along with its key.
const colon = "[* ]{0,3}(?:[:：|]|ï¼.?|£º|锛.?)";
const lead = String.raw`^[ \t|#*+-]{0,8}(?:\d{1,2}\. )?\**`;
const field = new RegExp(`${lead}(${lostKey}|${misreadKey})${colon}(.*)`, "mu");
const lockField = new RegExp(String.raw`${lead}(?:${lostKey}|${misreadKey})(?:${colon})?[* \x60]{0,4}@lock=`, "mu");

export function mayBeGarbled(text: string): boolean {
  return field.test(text);
}

/** Whether a value is what is left of Chinese: question marks, replacement characters, or UTF-8 read as Latin-1. */
export function isDamaged(value: string): boolean {
  const isLost = value.includes("??") && !/\p{L}/u.test(value);
  return isLost || /\ufffd{2}|(?:[ä-é][\u0080-\u00bf\u0152-\u02dc\u2013-\u2122]{2}){2}/.test(value);
}

export function hasDamagedSpeaker(words: string): boolean {
  return isDamaged(/(?:^|\s)as\s+(\S+)$/i.exec(words.slice(-120))?.[1] ?? "");
}

/** A dispatch whose keys were damaged on the way. One odd line is prose, unless it names an agent or the lock. */
export function findGarbled(lines: { role: string; text: string }[], { isAgent }: ReadOptions): Found | undefined {
  const damaged: Found[] = [];
  for (const [line, { role, text }] of lines.entries()) {
    if (role !== "own") continue;
    const head = text.slice(0, 200);
    const [, key = "", value = ""] = field.exec(head) ?? [];
    const isLock = lockField.test(head);
    if (!key && !isLock) continue;
    damaged.push({ line, reading: problem("garbled-text", "dispatch", head) });
    const name = bareName(value);
    const namesAgent = key.length > 1 && (isAgent ? isAgent(name) : /^[a-z][\w-]*$/i.test(name));
    if (isLock || namesAgent || damaged.length >= 4) return damaged[0];
  }
  return undefined;
}

import { fold, readLinePrefix } from "../text/normalize.ts";
import { type FieldName, spellings } from "./fields.ts";
import type { Line } from "./lines.ts";

/** Chinese is mistyped by sound, and one changed character more often makes another word, such as 依据. */
const soundsLike: Partial<Record<FieldName, string[]>> = {
  依赖: ["依懒", "依懶", "倚赖", "倚賴", "依耐"],
  检查: ["检察", "檢察", "捡查"],
  期望: ["期忘", "期旺", "期待"],
  签字人: ["签名人", "簽名人", "签子人"],
  输入: ["输人", "輸人"],
};

/** Whether one letter was added, left out, changed, or swapped with its neighbour. */
function isOneTypoFrom(typed: string, key: string): boolean {
  let start = 0;
  while (start < key.length && typed[start] === key[start]) start++;
  const [one, other] = [typed.slice(start), key.slice(start)];
  const swapped = `${one[1]}${one[0]}${one.slice(2)}`;
  return one.slice(1) === other || one === other.slice(1) || one.slice(1) === other.slice(1) || swapped === other;
}

/** The first line whose key is a typo for one of these fields, as `typed → meant`. */
export function mistypedField(lines: Line[], names: FieldName[]): string | undefined {
  for (const { text } of lines.filter(({ role }) => role === "own")) {
    const start = fold(readLinePrefix(text).body.slice(0, 40));
    const typed = /^[|*_`\s]*(\p{L}+)[*_`\s]*[:|]/u.exec(start)?.[1]?.toLowerCase();
    if (!typed) continue;
    for (const name of names) {
      const english = spellings[name].filter((key) => /^[a-z]+$/.test(key));
      if (english.includes(typed)) continue;
      const meant = soundsLike[name]?.includes(typed) ? name : english.find((key) => isOneTypoFrom(typed, key));
      if (meant) return `${typed} → ${meant}`;
    }
  }
  return undefined;
}

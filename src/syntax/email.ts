import { fold } from "../text/normalize.ts";

const divider =
  /^[-—=_ ]{2,60}(?:回复的原邮件|回覆的原郵件|原始[邮郵]件|原[邮郵]件|[转轉][发寄發]的?[邮郵]件|original(?: message| e?mail)?|replied message|reply message|forwarded message)(?:信息)? ?[-—=_ ]{2,60}$|^begin forwarded message:$/i;
const sender = /^[|* ]{0,4}(?:from|[发發寄]件[人者])[* ]{0,3}[:|]/i;
const header =
  /^[|* ]{0,4}(?:sent|date|to|subject|[发發]送(?:时间|時間|日期)|日期|[时時][间間]|收件[人者]|主[题題旨])[* ]{0,3}[:|]/i;
const attribution = /(?:wrote|[写寫]道) ?:$/i;

const address = /\w@\w/;
const stamp = /(?<!\d)(?:19|20)\d\d(?!\d)|\d:\d\d|\d\/\d\d?\/\d/;
const sent = /^[|* ]{0,4}(?:sent|[发發]送)/i;

/** Whether a line begins a copy of a mail. A report may have the same headers, or say what some chapter "wrote". */
function beginsOriginal(heads: string[], index: number): "surely" | "perhaps" | undefined {
  const line = heads[index] ?? "";
  const below = (): string[] => heads.slice(index + 1, index + 5);
  if (divider.test(line))
    return /original\W*$/i.test(line) && !below().some((next) => sender.test(next)) ? "perhaps" : "surely";
  if (sender.test(line)) {
    const headers = below().filter((next) => header.test(next));
    if (headers.length === 0) return undefined;
    return [line, ...headers].some((each) => address.test(each) || sent.test(each)) ? "surely" : "perhaps";
  }
  if (!attribution.test(line)) return undefined;
  const whole = `${heads[index - 1] ?? ""} ${line}`;
  // An original that carries `>` marks is a quote already, and the reply may stand below it.
  if (!/[\d@]/.test(whole) || below().slice(0, 3).find(Boolean)?.startsWith(">")) return undefined;
  return address.test(whole) || stamp.test(whole) ? "surely" : "perhaps";
}

/** The lines at which a mail client's copy of the original may begin, and surely does. Each is the number of lines if there is none. */
export function startOfOriginal(lines: string[]): { perhaps: number; surely: number } {
  const heads = lines.map((line) => fold(line.slice(0, 400)).replaceAll("&nbsp;", " ").trim());
  const starts = [...heads.map((_, index) => beginsOriginal(heads, index)), "surely"];
  return { perhaps: starts.findIndex(Boolean), surely: starts.indexOf("surely") };
}

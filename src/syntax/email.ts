import { fold } from "../text/normalize.ts";

const divider =
  /^[-—=_ ]{2,60}(?:回复的原邮件|回覆的原郵件|原始[邮郵]件|原[邮郵]件|[转轉][发寄發]的?[邮郵]件|original(?: message| e?mail)?|replied message|reply message|forwarded message)(?:信息)? ?[-—=_ ]{2,60}$|^begin forwarded message:$/i;
const sender = /^[|* ]{0,4}(?:from|[发發寄]件[人者])[* ]{0,3}[:|]/i;
const header =
  /^[|* ]{0,4}(?:sent|date|to|subject|[发發]送(?:时间|時間|日期)|日期|[时時][间間]|收件[人者]|主[题題旨])[* ]{0,3}[:|]/i;
const attribution = /(?:wrote|[写寫]道) ?:$/i;

/** The line at which a mail client's copy of the original begins; the number of lines if there is none. */
export function startOfOriginal(lines: string[]): number {
  const heads = lines.map((line) => fold(line.slice(0, 400)).replaceAll("&nbsp;", " ").trim());
  const start = heads.findIndex((line, index) => {
    if (divider.test(line)) return true;
    if (sender.test(line)) return heads.slice(index + 1, index + 5).some((next) => header.test(next));
    if (!attribution.test(line) || !/[\d@]/.test(`${heads[index - 1] ?? ""}${line}`)) return false;
    // An original that carries `>` marks is a quote already, and the reply may stand below it.
    return !heads
      .slice(index + 1, index + 4)
      .find(Boolean)
      ?.startsWith(">");
  });
  return start < 0 ? lines.length : start;
}

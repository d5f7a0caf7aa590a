import { splitLines } from "../../text/normalize.ts";
import { redact } from "../../text/secrets.ts";

/** A private key runs over many lines. Blank ones take their place, so that problems below it keep their numbers. */
export async function redactKeepingLines(text: string): Promise<string> {
  const typed = splitLines(text);
  const safe = splitLines(await redact(typed.join("\n")));
  if (safe.length === typed.length) return safe.join("\n");
  const lines: string[] = [];
  for (const [index, line] of safe.entries()) {
    const follows = index > 0 && safe[index - 1]?.includes("[redacted]") && !line.includes("[redacted]");
    const mayPad = (): boolean => lines.length + safe.length - index < typed.length;
    while (follows && mayPad() && typed[lines.length] !== line) lines.push("");
    lines.push(line);
  }
  return lines.join("\n");
}

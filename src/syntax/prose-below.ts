import { isRule, readLinePrefix } from "../text/normalize.ts";
import { type CommandLine, commandOn, readCommand, takesText } from "./commands.ts";
import { isFence, type Line } from "./lines.ts";
import { isProblem, type ReadOptions } from "./results.ts";

/** The prose under the command on a line: its paragraph, or the next one if the text so far only leads up to it. */
export function proseBelow(lines: Line[], line: number, { name, words }: CommandLine, options: ReadOptions): string {
  if (name === "bifrost" || !takesText(name)) return "";
  const alone = readCommand(name, words, "", options);
  let leadsOn = /[:：]$/.test(words) || (isProblem(alone) && alone.code === "missing-reason");
  const prose: string[] = [];
  for (let index = line + 1; index < lines.length; index++) {
    const { text, role } = lines[index] as Line;
    const mayAsk = role === "own" || role === lines[line]?.role;
    if (role === "taken" || (mayAsk && (commandOn(text) || isRule(text)))) break;
    if (text.trim() === "" && !leadsOn) break;
    if (text.trim() === "" || isFence(text)) continue;
    prose.push(text.trimEnd());
    leadsOn = /[:：]$/.test(text.trimEnd()) || readLinePrefix(text).heading;
  }
  return prose.join("\n");
}

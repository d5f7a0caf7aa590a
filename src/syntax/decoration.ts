import { fold, readLinePrefix, trimEndOf } from "../text/normalize.ts";
import { type CommandLine, commandOn } from "./commands.ts";
import { shellFolder, slashCommands } from "./prefilter.ts";

const names = slashCommands.join("|");
const start = new RegExp(
  String.raw`(?:(?<![a-z\d/])${shellFolder}[\\/]|(?<![a-z\d/.])(?:\\|/)?/)(?=(?:${names})(?![a-z\d]))|(?<![a-z\d])@(?=ack)`,
  "i",
);
const ornaments = new RegExp(
  [
    "^<[^<>]{1,100}>|</?(?:b|strong|i|em|u|p|div|span|h[1-6]|li|[ou]l|sub|sup|mark|center|font)(?: [^<>]*)?>",
    String.raw`(?<!\w)@[\p{L}\p{N}_-]+(?:\[bot\])?[,:、]?|(?<!\w):[a-z\d_+-]+:|\d\ufe0f?\u20e3|^[-=]+>|^\$ `,
    String.raw`[\p{So}\p{Extended_Pictographic}\p{Emoji_Modifier}→⇒*_\x60"'“”‘’「」『』《》()[【]|\ufe0f|\u200d`,
  ].join("|"),
  "giu",
);
const verdict =
  /^(?:(?:final |my |review |audit )?(?:verdict|decision|conclusion|result)|lgtm|ok(?:ay)?|done|.{0,6}(?:[结結][论論果]|[决決]定|意[见見])(?:如下)?|收到|好的?|不?通[过過]|[驳駁]回|打回)$/i;
/** A label that introduces an example, an instruction, a condition or somebody else's words. */
const introducesMention =
  /\b(?:if|when|unless|once|otherwise|example|e\.g|usage|syntax|format|don ?t|do not|never)\b|^to\b|\b(?:use|try|type|run|write|reply|post|with|like|so|said|says|wrote)$|如果|若|否[则則]|的[话話]|例如|比如|示例|用法|格式$|不要|[请請]勿|(?:^用|[使可请請]用|[输輸]入|回[复覆]|[发發]送|[说說]|[写寫]道)$/i;
/** Words that go on to talk about the command, or stand in for its arguments. */
const talk =
  /^(?:(?:is|isn't|was|are|will|would|won't|can|can't|could|should|does|doesn't|did|didn't|has|means|sends|takes|requires|works|command|if|when|once|after|unless|until|or|and|later|tomorrow)\b|needs (?:a reason|an? `?\/)|是(?!因)|[会會的和或]|可以|命令|指令|表示|即可|之[前后後]|用[来來于於]|需要(?:理由|原因)|<[^<>]{1,20}>$|\[to=|[`、, ]*\/[a-z]+`)/i;
const pairs = ["``", "**", "__", '""', "''", "“”", "‘’", "「」", "『』", "《》", "()", "[]", "【】"];

function withoutOrnaments(text: string): string {
  return fold(text).replace(ornaments, " ").trim();
}

/** Whether a line only announces the writer's verdict, as `## 结论` does. */
export function isVerdictLabel(line: string): boolean {
  return line.length <= 100 && verdict.test(trimEndOf(withoutOrnaments(readLinePrefix(line).body), " :]】"));
}

/** Whether the text around a fence presents it as an example. */
export function framesExample(above: string, below: string): boolean {
  const lead = withoutOrnaments(above.slice(-200));
  return lead.endsWith(":") || introducesMention.test(lead) || talk.test(below.slice(0, 100).trim());
}

function isDecoration(prefix: string): boolean {
  const text = withoutOrnaments(prefix);
  if (text === "" || verdict.test(text)) return true;
  const label = trimEndOf(text, " :]】|—–=>-,.!;。").replace(/^\|\s*/, "");
  if (!/^[\p{L}\p{N}]/u.test(label) || introducesMention.test(label)) return false;
  const width = label.length + (label.match(/\p{sc=Han}/gu)?.length ?? 0);
  if (/[,.!;。]$/.test(text)) return width <= 20;
  return width <= 40 && (label !== text || /^\*\*[^*]+\*\*[\s`]*$/.test(prefix));
}

/** The marks that the prefix leaves open, as they would be closed. */
function closersOf(prefix: string): string[] {
  return pairs.flatMap(([open = "", close = ""]) => {
    const runs = prefix.match(new RegExp(`[${open}]+`, "g")) ?? [];
    if (open !== close) return prefix.lastIndexOf(open) > prefix.lastIndexOf(close) ? close : [];
    const isInWord = /\w['_]\w/.test(prefix) && "'_".includes(open);
    return runs.length % 2 === 1 && !isInWord ? (runs.at(-1) ?? []) : [];
  });
}

/** The command on a line that has only decoration in front of it, without that decoration. */
export function decoratedCommand(line: string): CommandLine | undefined {
  const { body } = readLinePrefix(line);
  const match = start.exec(fold(body.slice(0, 400)));
  if (!match) return undefined;
  const prefix = fold(body.slice(0, match.index));
  if (!isDecoration(prefix)) return undefined;
  let text = body.slice(match.index + match[0].length);
  if (prefix.includes("<")) text = text.replace(/(?:<\/[a-z\d]{1,10}>){1,5}/i, " ");
  if (prefix.startsWith("|")) text = trimEndOf(text, "| ");
  let after = "";
  for (const closer of closersOf(prefix)) {
    const at = fold(text).indexOf(closer);
    // `**/lock` is a glob.
    if (at < 0 && prefix.endsWith("*") && !/\s/.test(text)) return undefined;
    if (at < 0) continue;
    after = text.slice(at + closer.length);
    text = text.slice(0, at) + after;
  }
  const command = commandOn(`/${text}`);
  const isTalk = (words: string): boolean => talk.test(fold(words.slice(0, 100)).trim());
  // A reason may begin with any word, so a rejection is talk only where marks set it off from the sentence.
  const isReason = command?.name === "reject" && !/^\s*(?:<|\[to=|is\b|means\b|命令|即可)/.test(command.words);
  return command && (isReason || !isTalk(command.words)) && !isTalk(after) ? command : undefined;
}

import { fold, readLinePrefix, trimEndOf } from "../text/normalize.ts";
import { type CommandLine, commandOn } from "./commands.ts";
import { withNameMended } from "./misnamed.ts";
import { shellFolder, slashCommands } from "./prefilter.ts";

const names = slashCommands.join("|");
const start = new RegExp(
  String.raw`(?:(?<![a-z\d/])${shellFolder}[\\/]|(?<![a-z\d/.])(?:\\|/)?/|(?<=[a-z]{2}\.)/(?=reject))(?=(?:${names})(?![a-z\d]))|(?<![a-z\d])@(?=ack)`,
  "i",
);
const ornaments = new RegExp(
  [
    "^<[^<>]{1,100}>|</?(?:b|strong|i|em|u|p|div|span|h[1-6]|li|[ou]l|sub|sup|mark|center|font)(?: [^<>]*)?>",
    String.raw`(?<!\w)@[\p{L}\p{N}_-]+(?:\[bot\]|/[\w-]+)?[,:、]?|(?<!\w):[a-z\d_+-]+:|\d\ufe0f?\u20e3|^[-=]+>|^\$ |^[{…]`,
    String.raw`[\p{So}\p{Extended_Pictographic}\p{Emoji_Modifier}→⇒*_\x60"'“”‘’「」『』《》()[【]|\ufe0f|\u200d`,
  ].join("|"),
  "giu",
);
const conclusion =
  /^(?:(?:final |my |review |audit )?(?:verdict|decision|conclusion|result)|.{0,6}(?:[结結][论論果]|[决決]定|意[见見])(?:如下)?)$/i;
const approval = /^(?:lgtm|ok(?:ay)?|done|收到|好的?|通[过過])$/i;
const refusal = /(?:[不未]予?通[过過]|不合格|[驳駁]回|打回|\breject(?:ed|ing))$/i;
/** A label that introduces an example, a condition or somebody else's words. */
const example =
  /\b(?:if|when|unless|once|otherwise|example|e\.g|usage|syntax|like this)\b|\b(?:said|says|wrote)$|^(?:format|格式)$|如果|若|否[则則]|的[话話]|例如|比如|示例|用法|(?:[说說]|[写寫]道)$/i;
/** A label that may tell somebody what to type, or may be the writer's own complaint or answer. */
const instruction =
  /\b(?:format|don ?t|do not|never)\b|^to\b|\b(?:use|try|type|run|write|reply|post|with|like|so)$|不要|[请請]勿|(?:格式|^用|[使可请請]用|[输輸]入|回[复覆]|[发發]送)$/i;
/** Words that go on to talk about the command. */
const talk =
  /^(?:(?:is|isn't|was|are|will|would|won't|can|can't|could|should|does|doesn't|did|didn't|has|means|sends|takes|requires|works|command|if|when|once|after|unless|until|or|and|later|tomorrow)\b|needs (?:a reason|an? `?\/)|是(?!因)|[会會的和或]|可以|命令|指令|表示|即可|之[前后後]|用[来來于於]|需要(?:理由|原因)|[`、, ]*\/[a-z]+`)/i;
/** Words that only stand in for the command's arguments, or call it needless. */
const placeholder =
  /^(?:<[^<>]{1,20}>|[[{(]?(?:reason|理由|原因)[\]})]?|(?:is |was )?(?:not|no longer|isn't) (?:needed|necessary|required)|does(?: not|n't) apply|就?(?:不(?:需要|用|必|[适適]用)|免)了?)[.。!]?$|^\[to=/i;
/** The end of a sentence, or a word that draws a conclusion from it. */
const leadsToVerdict = /(?:[.!。]|\b(?:so|therefore|hence|thus)(?: I)?|(?:所以|因此|故)我?|予以),?$/i;
/** A line that announces what its writer is doing. */
const ownAct = /^(?:I\b|我|(?:now )?(?:posting|issuing|sending|submitting|running)\b|(?:[现現]在?)?(?:[执執]行|提交))/i;
const complaint = /[不没沒缺]|n't\b|\b(?:not?|too)\b/i;
const pairs = ["``", "**", "__", '""', "''", "“”", "‘’", "「」", "『』", "《》", "()", "[]", "【】"];

function withoutOrnaments(text: string): string {
  return fold(text).replace(ornaments, " ").trim();
}

/** A line in the pieces that its writer meant as lines: cut at `<br>` and at a `\n` that no shell expanded. */
export function meantLines(text: string): string[] {
  if (!/\\n|`n\/|<br/i.test(text)) return [text];
  return text.replace(/`n(?=\/)|(`[^`]*`)|(?:\\r)?\\n|<br ?\/?>/gi, (_, code?: string) => code ?? "\n").split("\n");
}

function labelIn(prefix: string): string {
  return trimEndOf(withoutOrnaments(prefix), " :]】|—–=>-,.!;。").replace(/^\|\s*/, "");
}

/** Whether a label announces a verdict that may be a rejection. */
function announces(label: string): boolean {
  return conclusion.test(label) || (refusal.test(label) && !example.test(label));
}

/** Whether a line only announces the writer's verdict, as `## 结论` does. */
export function isVerdictLabel(line: string): boolean {
  if (line.length > 100) return false;
  const label = trimEndOf(withoutOrnaments(readLinePrefix(line).body), " :]】");
  return announces(label) || approval.test(label);
}

function opensWith(pattern: RegExp, words: string): boolean {
  return pattern.test(fold(words.slice(0, 100)).trim());
}

/** Whether the text around a fence presents it as an example. */
export function framesExample(above: string, below: string): boolean {
  const lead = withoutOrnaments(above.slice(-200));
  const introduces = !/\bmy\b|我的/i.test(lead) && (lead.endsWith(":") || instruction.test(lead));
  const isOwn = ownAct.test(lead) && !instruction.test(labelIn(lead)) && !/\byou|你|您/i.test(lead);
  // A capital letter begins a sentence of its own.
  return (introduces && !isOwn) || example.test(lead) || (!/^\s*[A-Z]/.test(below) && opensWith(talk, below));
}

function isDecoration(prefix: string): boolean {
  const [text, label] = [withoutOrnaments(prefix), labelIn(prefix)];
  if (text === "" || announces(label) || approval.test(label)) return true;
  if (!/^[\p{L}\p{N}]/u.test(label) || example.test(label) || instruction.test(label)) return false;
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

/** A command's name somewhere in a line, with what stands around it. */
interface Occurrence extends CommandLine {
  prefix: string;
  /** Whether code marks or quotation marks enclose it. */
  isQuoted: boolean;
  /** The words that follow the marks around it. */
  after: string;
}

function findOccurrence(line: string): Occurrence | undefined {
  const { body } = readLinePrefix(line);
  const match = start.exec(fold(body.slice(0, 400)));
  if (!match) return undefined;
  const prefix = fold(body.slice(0, match.index));
  let text = body.slice(match.index + match[0].length);
  if (prefix.includes("<")) text = text.replace(/(?:<\/[a-z\d]{1,10}>){1,5}/i, " ");
  if (prefix.startsWith("{")) text = trimEndOf(text, "} ");
  if (prefix.startsWith("|")) text = trimEndOf(text, "| ");
  const closers = closersOf(prefix);
  let after = "";
  for (const closer of closers) {
    const at = fold(text).indexOf(closer);
    // `**/lock` is a glob.
    if (at < 0 && prefix.endsWith("*") && !/\s/.test(text)) return undefined;
    if (at < 0) continue;
    after = text.slice(at + closer.length);
    text = text.slice(0, at) + after;
  }
  const isQuoted = closers.some((closer) => /[`"'”’」』]/.test(closer));
  // `/reject-too short` gives a reason, and `/reject-list is new` names a path.
  const joined = /^[Rr]eject(?:-|\.(?=[A-Z]))\w+(.*)/.exec(text);
  if (joined && !isQuoted && !opensWith(talk, joined[1] ?? "")) text = text.replace(/[-.]/, " ");
  const command = commandOn(`/${text}`);
  return command && { ...command, prefix, isQuoted, after };
}

/** Doubt goes against the pass, so a rejection is a mention only where the words around it say so. */
function isRejection({ prefix, words, isQuoted, after }: Occurrence): boolean {
  const sentence =
    labelIn(prefix)
      .split(/[.!?;] |。|\bbut\b|但/i)
      .at(-1) ?? "";
  if (announces(sentence)) return true;
  const isTalk = (text: string): boolean => opensWith(talk, text) && !opensWith(complaint, text);
  // A reason may begin with any word, so behind decoration it is talk only where marks set the command off.
  if (isDecoration(prefix)) return !isTalk(/^(?:is\b|means\b|命令|即可)/.test(words) ? words : after);
  if (leadsToVerdict.test(withoutOrnaments(prefix)) && !example.test(sentence) && !isTalk(words)) {
    // Marks around the whole command, with its reason, do not make a mention of it.
    if (!isQuoted || (words !== "" && !/\p{L}/u.test(after) && !instruction.test(sentence))) return true;
  }
  const startsClause = /[:,.!?;。—]$/.test(withoutOrnaments(prefix));
  return startsClause && !isQuoted && words !== "" && !isTalk(words) && !example.test(sentence);
}

/** The command on a line that has only decoration in front of it, without that decoration. */
export function decoratedCommand(line: string): CommandLine | undefined {
  const found = findOccurrence(line);
  if (!found) return undefined;
  // In `结论：/reject 理由`, the reason may follow on the next line.
  const leadsOn = conclusion.test(labelIn(found.prefix)) && /^(?:reason|理由|原因)$/i.test(found.words);
  if (opensWith(placeholder, found.words) && !leadsOn) return undefined;
  if (found.name === "reject") return isRejection(found) ? found : undefined;
  const isTalk = opensWith(talk, found.words) || opensWith(talk, found.after);
  return isDecoration(found.prefix) && !isTalk ? found : undefined;
}

/** A rejection that follows another command's name or a long paragraph, as in `I can't /sign this. /reject too short`. */
export function closingRejection(line: string): CommandLine | undefined {
  const folded = fold(line);
  const at = [...folded.matchAll(/(?<![\w/])\/reject/gi)].at(-1)?.index ?? 0;
  const lead = folded.slice(Math.max(0, at - 200), at);
  const isHidden = at > 300 || start.test(lead);
  if (!isHidden || !leadsToVerdict.test(withoutOrnaments(lead))) return undefined;
  const found = decoratedCommand(lead.replaceAll("/", " ") + line.slice(at));
  if (found?.name !== "reject") return undefined;
  // Two commands on one line are more often being explained, unless the line finds fault.
  const findsFault =
    !opensWith(talk, found.words) && (complaint.test(lead + found.words) || found.words.includes("太"));
  return findsFault || !start.test(lead) ? found : undefined;
}

/** Whether two lines offer `/sign` and `/reject` as choices, in the same form and with no reason for rejecting. */
export function areAlternatives(one: string, other: string): boolean {
  const both = [findOccurrence(one), findOccurrence(other)];
  const [sign, reject] = ["sign", "reject"].map((name) => both.find((found) => found?.name === name));
  if (!sign || !reject || conclusion.test(labelIn(reject.prefix))) return false;
  if (opensWith(placeholder, reject.words)) return true;
  if (!sign.isQuoted || !reject.isQuoted || !isDecoration(sign.prefix)) return false;
  const isExplained = ({ prefix, words, after }: Occurrence): boolean =>
    labelIn(prefix) === "" && words !== "" && words === after.trim() && !opensWith(complaint, words);
  return sign.words + reject.words === "" || (isExplained(sign) && isExplained(reject));
}

/** Whether any line of a text is a rejection, or a near miss of one. */
export function holdsRejection(text: string): boolean {
  const lines = text.split(/\n|<\/\w+>/).map(withNameMended);
  return lines
    .filter((line) => /reject/i.test(fold(line)))
    .flatMap(meantLines)
    .some((line) => (closingRejection(line) ?? commandOn(line) ?? decoratedCommand(line))?.name === "reject");
}

import { fold, readLinePrefix, trimEndOf, unwrap } from "../text/normalize.ts";
import { limits } from "./limits.ts";

export function meansNothing(value: string): boolean {
  return /^[(_]?(?:无|無|none|n\/a|no response|[-—–]{1,2})[)_]?(?: ?\([^()]*\))?$/i.test(
    fold(unwrap(trimEndOf(value, " .。"))),
  );
}

const openers = "{(（[「“";
const closers = "})）]」”";

/** Splits at commas and the like, but not inside backticks, brackets or a glob's braces. */
function splitEntries(line: string): string[] {
  const entries: string[] = [];
  let start = 0;
  let depth = 0;
  let inCode = false;
  for (let at = 0; at < line.length; at++) {
    const character = line.charAt(at);
    if (character === "`") inCode = !inCode;
    else if (inCode) continue;
    else if (openers.includes(character)) depth++;
    else if (closers.includes(character)) depth = Math.max(0, depth - 1);
    else if (depth === 0 && ",，、;；".includes(character)) {
      entries.push(line.slice(start, at));
      start = at + 1;
    }
  }
  return [...entries, line.slice(start)];
}

function looksLikePath(word: string): boolean {
  return /[/*]|\.[a-z][a-z\d]{0,9}(?:$|[#:])|^commit$|^[\da-f]{7,64}$/i.test(word);
}

/** `a.md (new)` and `a.md - the draft` name `a.md`; free text keeps its brackets. */
function withoutRemark(entry: string): string {
  const cut = entry.search(/(?<!\s)\s*(?:（|[(](?<=\s.)|——|[-—–](?<=\s.)\s)|(?<=\.\w{1,10})\(/);
  const head = entry.slice(0, Math.max(cut, 0));
  const complete = /[)）]$/.test(entry) || !/^\s*[(（]/.test(entry.slice(cut));
  return cut > 0 && complete && looksLikePath(unwrap(head)) ? head : entry;
}

function barePath(entry: string): string {
  const linked = entry.replace(/^\[([^[\]]+)\]\(([^()\s]*)\)$/, (_, text, url) => (looksLikePath(text) ? text : url));
  const path = unwrap(withoutRemark(unwrap(linked)))
    .replace(/\\([_*])/g, "$1")
    .replaceAll("／", "/");
  return path.replace(/^([\w.-]+\/[\w-]+)[:：] ?(?=\S)/, "$1:");
}

/** One entry may hold several paths: each in backticks, or with nothing but spaces or "and" between them. */
function pathsIn(entry: string): string[] {
  const pieces = entry.split("`");
  const quoted = pieces.filter((_, index) => index % 2 === 1);
  const outside = pieces.filter((_, index) => index % 2 === 0).map((piece) => piece.trim());
  if (quoted.length > 0 && outside.every((piece) => /^(?:and|[和与與及+&]|)$/.test(piece))) {
    return quoted
      .flatMap((code) => (code.split(/[,，、]/).every(looksLikePath) ? splitEntries(code) : [code]))
      .map((code) => code.trim());
  }
  // In "新建 `a.md`" the words around the backticks are a remark.
  if (quoted.length > 0 && quoted.every(looksLikePath) && !outside.some((piece) => /[\d/]/.test(piece))) return quoted;
  const path = barePath(entry).replaceAll("`", "");
  const words = path.split(/\s+/).filter((word) => !/^(?:and|[和与與及+&])$/.test(word));
  return words.length > 1 && words.every((word) => /\.[a-z][a-z\d]{0,9}$|\/\**$/i.test(word)) ? words : [path];
}

/** The entries of an 输入 or 输出; `undefined` if there are too many. */
export function readEntries(value: string): string[] | undefined {
  if (meansNothing(value)) return [];
  const typed = value
    .split("\n")
    .map((line) => (readLinePrefix(line).bullet ? readLinePrefix(line).body : line))
    .flatMap((line) => splitEntries(line.replace(/^\s*\*\*([^*/][^*]*)(?<!\/)\*\*\s*$/, "$1")))
    .filter((entry) => entry.trim() !== "");
  if (typed.length > limits.paths) return undefined;
  const entries = typed
    .map((entry) => trimEndOf(entry.trim(), "。").replace(/(?<=[\w`])\.$/, ""))
    .flatMap((entry) => issuesIn(entry) ?? pathsIn(entry))
    .filter((entry) => entry !== "");
  return entries.length > limits.paths ? undefined : entries;
}

/** `#2`, `task #2 (the outline)`, `the output of #2` and `#2 and #3` are issues. Anything else stays as typed. */
function issuesIn(entry: string): string[] | undefined {
  const bare = fold(entry).replace(
    /\([^()]*\)|tasks?|issues?|任[务務]|(?:the |['’]s )?(?:outputs?|results?)(?: of| from)?|的?(?:[输輸产產]出|成果)|and|[`*和与與及+&]/gi,
    " ",
  );
  const issue = /#\s*(\d{1,9})/g;
  const issues = [...bare.matchAll(issue)].map(([, number]) => `#${number}`);
  return issues.length > 0 && bare.replace(issue, "").trim() === "" ? issues : undefined;
}

/** The entries of a 依赖. */
export function readDependencies(value: string): string[] {
  if (meansNothing(value)) return [];
  return value
    .split("\n")
    .flatMap((line) => splitEntries(readLinePrefix(line).bullet ? readLinePrefix(line).body : line))
    .map((entry) => trimEndOf(entry.trim(), "。."))
    .flatMap((entry) => issuesIn(entry) ?? unwrap(entry))
    .filter((entry) => entry !== "");
}

/** Writes `path:1-40`, `path L1-40` and `path 第1-40行` as `path#L1-L40`. */
export function withLineRange(entry: string): string {
  const match = /(?:: ?L?|#L?| L| ?第 ?| lines? )(\d{1,9})(?: ?[-–~] ?L?(\d{1,9}))? ?行?$/i.exec(fold(entry));
  const path = entry.slice(0, match?.index);
  const isIssue = match && /^#\d+$/.test(match[0]) && !/\.\w+$/.test(path);
  if (!match || isIssue || /\s|:\/\//.test(path) || !looksLikePath(path)) return entry;
  return `${path}#L${match[1]}${match[2] ? `-L${match[2]}` : ""}`;
}

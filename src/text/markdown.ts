/** GitHub finds mentions and references after it has undone Markdown's escapes, so they are split with this instead. */
const joiner = "\u2060";

export type Say = (zh: string, en: string) => string;

/** `const say = sayIn(language)`, then `say("接单", "Acknowledge")`. */
export function sayIn(language: "zh" | "en"): Say {
  return (zh, en) => (language === "zh" ? zh : en);
}

/** One line of at most `maxLength` characters, without control characters or those that reorder text. Not escaped. */
export function oneLine(text: string, maxLength = Number.POSITIVE_INFINITY): string {
  const line = text.replace(/[\s\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu, " ").trim();
  if (line.length <= maxLength) return line;
  const characters = [...line.slice(0, 2 * maxLength + 1)];
  return characters.length <= maxLength ? line : `${characters.slice(0, Math.max(0, maxLength - 1)).join("")}…`;
}

/** Users' text as one line of inert Markdown. `maxLength` counts characters before escaping. */
export function plain(text: string, maxLength?: number): string {
  return oneLine(text, maxLength)
    .replace(/[\\`*~|$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|(?<=\])[([]|(?<=\[)[\^!]|^[#+=[-]/gu, "\\$&")
    .replace(/^(\d{1,9})([.)])(?= |$)/, "$1\\$2")
    .replace(/&(?=#?\w{1,32};)/g, "&amp;")
    .replaceAll("<", "&lt;")
    .replace(/(?<=^|--)>/g, "&gt;")
    .replace(/@|#(?=\d)|\bGH-(?=\d)|:(?=\/\/)|www(?=\.)|github\.com(?=\/)/gi, `$&${joiner}`);
}

/** The bot finds its markers in the raw text, where code does not hide them. */
function withoutMarkers(text: string): string {
  return text.replaceAll("<!--", `<${joiner}!--`);
}

function backticksAround(text: string, least: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return "`".repeat(Math.max(least, longest + 1));
}

/** Inline code that is safe anywhere, a table's cell included. */
export function code(text: string, maxLength?: number): string {
  const inner = withoutMarkers(oneLine(text, maxLength)).replaceAll("\\|", `\\${joiner}|`).replaceAll("|", "\\|");
  const ticks = backticksAround(inner, 1);
  const padding = inner === "" || inner.includes("`") ? " " : "";
  return `${ticks}${padding}${inner}${padding}${ticks}`;
}

/** A code block that its text can't close. */
export function fenced(text: string, info = ""): string {
  const fence = backticksAround(text, 3);
  return `${fence}${info}\n${withoutMarkers(text)}\n${fence}`;
}

export function byteLength(text: string): number {
  return new TextEncoder().encode(text).length;
}

/** At most `bytes` of UTF-8, cut between characters and ending in `…` if anything was cut. */
export function clipBytes(text: string, bytes: number): string {
  if (byteLength(text) <= bytes) return text;
  const room = bytes - byteLength("…");
  return room < 0 ? "" : `${text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(room)).read)}…`;
}

export function isoTime(instant: number): string {
  return new Date(instant).toISOString().replace(/\.\d+Z$/, "Z");
}

export function shortCommit(commit: string): string {
  return commit.slice(0, 7);
}

/** Joins the blocks that are there with blank lines. */
export function paragraphs(...blocks: (string | false | undefined)[]): string {
  return blocks.filter(Boolean).join("\n\n");
}

export function bullets(items: (string | false | undefined)[]): string {
  return items.flatMap((item) => (item ? [`- ${item}`] : [])).join("\n");
}

/** The cells must be escaped already. */
export function table(head: string[], rows: string[][]): string {
  return [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

/** GitHub takes 65,536 characters; the rest is left for the publisher's marker. */
const maxCommentLength = 64_000;

/** Paragraphs that fit in a comment. One that doesn't is left out whole, since a cut could open its code up. */
export function comment(...blocks: (string | false | undefined)[]): string {
  return blocks.reduce<string>((kept, block) => {
    const longer = paragraphs(kept, block);
    return longer.length <= maxCommentLength ? longer : kept;
  }, "");
}

/** Nothing, if it is not a login. */
export function mention(login: string | undefined): string {
  return login && /^[\w-]{1,39}(\[bot\])?$/i.test(login) ? `@${login} ` : "";
}

import { holdsRejection } from "./decoration.ts";
import { mayHoldRequest } from "./prefilter.ts";
import type { ReadOptions } from "./results.ts";

/** What a stretch of a comment is to its reader. Where stretches overlap, the later of these wins. */
export const covers = ["plain", "span", "code", "quoted", "folded", "dropped"] as const;
export type Cover = (typeof covers)[number];

export interface Stretch {
  start: number;
  end: number;
  cover: Cover;
}

export interface Tag {
  start: number;
  end: number;
  name: string;
  closes: boolean;
  /** What follows the name, up to and including `>`. Missing if that is not well formed. */
  tail: string | undefined;
}

interface Elements {
  stretches: Stretch[];
  /** Text before this offset may be inside an element that was never opened. */
  doubtfulUntil: number;
  /** Text after this offset may be inside an element that is never closed. */
  doubtfulFrom: number;
  /** Where the tags that leave this doubt start. */
  unpaired: number[];
  /** The elements in which a model wraps its answer. GitHub shows what they hold, so a command there may be meant. */
  answers: Pick<Stretch, "start" | "end">[];
}

function oneOf(names: string): RegExp {
  return new RegExp(`^(?:${names.replaceAll(" ", "|")})$`, "i");
}

const empty = oneOf("area base br col embed hr img input link meta source track wbr");
const showing = oneOf(
  "a abbr b big body caption center dd div dl dt em font g-emoji h[1-6] html i ins li mark ol p picture small span " +
    "strong sub sup table tbody td tfoot th thead tr u ul",
);
const code = oneOf("code kbd samp tt");
const quoting = oneOf("blockquote cite del pre q s strike textarea xmp");
const folding = oneOf("details dialog iframe noscript script style template");
const answering = oneOf(
  "(?:final_?)?(?:answer|response) final reply output review verdict decision conclusion command action 回答 答案 [结結][论論]",
);
const reasoning =
  /(?:^|[:_.-])(?:think(?:ing)?|thoughts?|reasoning|reflection|scratch_?pad|analysis|monologue)(?:[_-]?(?:process|block))?$|思考|思[维維]|推理|[内內]心/i;
const hidingAttribute = /\s(?:aria-)?hidden(?![\w-])|display\s*:\s*none|visibility\s*:\s*hidden/i;

/** Whether an element's name alone says that its content is not the writer's own visible words. */
export function isSetApart(name: string): boolean {
  return [code, quoting, folding, reasoning].some((names) => names.test(name));
}

function coverOf({ name, tail = "" }: Tag): Cover {
  if (reasoning.test(name)) return "dropped";
  if (hidingAttribute.test(tail)) return "folded";
  if (code.test(name)) return "code";
  if (quoting.test(name)) return "quoted";
  return showing.test(name) ? "plain" : "folded";
}

export function startsLine(text: string, offset: number): boolean {
  return /\n {0,3}$/.test(text.slice(Math.max(0, offset - 4), offset));
}

/** Whether a tag that is never closed is a word of the text: `List<T>`, `ask <agent>`, `<Speaker> hello`. */
function isWord(text: string, { start, end, name, tail = "" }: Tag, { isAgent }: ReadOptions): boolean {
  if (/\w/.test(text.charAt(start - 1)) && /^[A-Z](?![A-Z])/.test(name)) return true;
  if (isSetApart(name) || tail.includes("=") || hidingAttribute.test(tail)) return false;
  if (!startsLine(text, start) || /^ +\p{L}/u.test(tail)) return true;
  // Models name their own elements in lower case.
  if (/^[a-z][a-z_:-]*$/.test(name) && !isAgent?.(name)) return false;
  return /^(?:[ \t]+\S|[:：,，、'’【[])/.test(text.slice(end, end + 20));
}

/**
 * Some models' templates supply the opening tag of their reasoning, so only the closing one is posted.
 * What is above such a tag is dropped, unless that could lose a request without an answer.
 */
function readStrayClosers(text: string, strays: Tag[], found: Elements): void {
  const above = { end: 0, request: false, rejection: false };
  for (const tag of strays) {
    const since = text.slice(above.end, tag.start);
    above.end = tag.end;
    above.request ||= mayHoldRequest(since);
    above.rejection ||= holdsRejection(since);
    const isReasoning = coverOf(tag) === "dropped";
    const leadsToRequest = /^ *(?:[/／][a-z]|(?:派[单單]|任[务務]|dispatch|task)[:：])/i.test(
      text.slice(tag.end, tag.end + 10),
    );
    if (isReasoning && !above.rejection && (startsLine(text, tag.start) || leadsToRequest || !above.request)) {
      found.stretches.push({ start: 0, end: tag.end, cover: "dropped" });
      continue;
    }
    // The tag may be what a rejection complains of.
    const isNamed = /\n[/／]reject\b.*[ \p{sc=Han}]$/iu.test(text.slice(Math.max(0, tag.start - 300), tag.start));
    const isReason = isNamed && (!isReasoning || text.charAt(tag.start - 1) === " ");
    found.doubtfulUntil = isReason ? text.lastIndexOf("\n", tag.start) : tag.start;
    found.unpaired.push(tag.start);
  }
}

/** Pairs tags by name, so that badly nested elements each still cover all of their content. */
export function findElements(text: string, tags: Tag[], options: ReadOptions): Elements {
  const found: Elements = { stretches: [], doubtfulUntil: 0, doubtfulFrom: text.length, unpaired: [], answers: [] };
  const open = new Map<string, Tag[]>();
  const strays: Tag[] = [];
  for (const tag of tags) {
    if (empty.test(tag.name)) continue;
    const name = tag.name.toLowerCase();
    const openers = open.get(name) ?? [];
    open.set(name, openers);
    if (!tag.closes) {
      // HTML ignores the slash of `<details/>`.
      if (!tag.tail?.endsWith("/>") || folding.test(name) || quoting.test(name)) openers.push(tag);
      continue;
    }
    const opener = openers.pop();
    const cover = coverOf(opener ?? tag);
    if (opener && answering.test(name) && !hidingAttribute.test(opener.tail ?? "")) {
      found.answers.push({ start: opener.start, end: tag.end });
      for (const { start, end } of [opener, tag]) found.stretches.push({ start, end, cover: "folded" });
    } else if (opener) {
      // Only code that is plain text on one line is like a code span.
      const isQuoted = cover === "code" && /[<\n]/.test(text.slice(opener.end, tag.start));
      found.stretches.push({ start: opener.start, end: tag.end, cover: isQuoted ? "quoted" : cover });
    } else if (cover !== "plain" && name !== "s") {
      // `</s>` is a model's end-of-text mark.
      strays.push(tag);
    }
  }
  readStrayClosers(text, strays, found);
  for (const tag of [...open.values()].flat()) {
    const cover = coverOf(tag);
    if (cover === "plain" || isWord(text, tag, options)) continue;
    // `<analysis> hmm` may label only its own line.
    const mayBeLabel = cover === "dropped" && /^ \S/.test(text.slice(tag.end, tag.end + 2));
    if (startsLine(text, tag.start) && isSetApart(tag.name) && !mayBeLabel) {
      found.stretches.push({ start: tag.start, end: text.length, cover: cover === "code" ? "quoted" : cover });
    } else {
      found.doubtfulFrom = Math.min(found.doubtfulFrom, tag.start);
      found.unpaired.push(tag.start);
    }
  }
  return found;
}

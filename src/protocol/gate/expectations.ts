export type Unit = "字" | "words" | "tokens";

export interface Count {
  unit: Unit;
  min?: number;
  max?: number;
}

/** What a dispatch's 期望 asks for. `unchecked` is left to the signer. */
export interface Expectations {
  counts: Count[];
  headings: string[];
  unchecked: string[];
}

/** Totals over a stage's outputs. `forbidden` holds the `forbid` words that were found. */
export interface Measure {
  字: number;
  words: number;
  tokens?: number;
  headings: string[];
  forbidden: string[];
}

export type Shortfall =
  | { kind: "count"; unit: Unit; min?: number; max?: number; actual: number }
  | { kind: "heading"; heading: string }
  | { kind: "forbidden"; word: string };

const amount = String.raw`\d{1,9}(?:\.\d{1,3})?(?:[kw千万萬](?!ord))?`;
const unit = "个?汉?字数?|字數|個字|个?(?:单?词|單?詞)|words?|wordcount|个?tokens?数?";
const lead =
  "总共?|總共?|共计?|合计|全文|正文|篇幅|长度|長度|要求|控制|保持|应|需要?|须|在|为|total|length|of|between|keepit|mustbe|:";
const atLeast =
  "≥|>=|至少|最少|不少[于於]|不低[于於]|不小[于於]|不[得要能]少[于於]|atleast|min(?:imum)?(?:of)?|no(?:t)?(?:less|fewer)than";
const atMost =
  "≤|<=|至多|最多|不超[过過]|不[得要能]超[过過]|不多[于於]|不高[于於]|不大[于於]|上限|atmost|max(?:imum)?(?:of)?|upto|within|no(?:t)?(?:more|longer)than";
const above = ">|超[过過]|多[于於]|大[于於]|morethan|over";
const below = "<|少[于於]|小[于於]|低[于於]|under|below|lessthan|fewerthan";
const about = "大?[约約]|大概|[~≈]|about|around|approx(?:imately|\\.)?|roughly";

/** Matches a whole clause, spaces removed: a word that it does not know (每章, per section) may change the meaning. */
const countPattern = new RegExp(
  `^(?:${lead}){0,4}(?<before>${unit})?(?:${lead}){0,4}` +
    `(?:(?<atLeast>${atLeast})|(?<atMost>${atMost})|(?<above>${above})|(?<below>${below})|${about})?:?` +
    `(?<low>${amount})(?:(?:${unit})?(?:[-~–—]{1,2}|到|至|to|and)(?<high>${amount}))?(?<plus>\\+)?(?<after>${unit})?` +
    "(?:(?<orMore>及?以上|起|\\+|ormore|min(?:imum)?)|(?<orLess>[及之]?以?[内內]|及?以下|orless|orfewer|max(?:imum)?)|左右|上下|之[间間]|orso|" +
    "±(?<percent>\\d{1,2})%)?(?:total|intotal)?$",
);

function scaleOf(typed: string): number {
  if (/[k千]$/.test(typed)) return 1000;
  return /[w万萬]$/.test(typed) ? 10_000 : 1;
}

function numberOf(typed: string): number {
  return Math.round(Number.parseFloat(typed) * scaleOf(typed));
}

function unitOf(typed: string): Unit {
  if (typed.includes("token")) return "tokens";
  return typed.includes("字") ? "字" : "words";
}

function readCount(clause: string): Count | undefined {
  const parts = countPattern.exec(
    clause
      .normalize("NFKC")
      .toLowerCase()
      .replace(/[\s*`\\]/g, ""),
  )?.groups;
  const typedUnit = parts?.after ?? parts?.before;
  // `1.000 words` is a thousand to some writers and one to others.
  if (!parts?.low || !typedUnit || [parts.low, parts.high].some((typed) => /\.\d+$/.test(typed ?? "")))
    return undefined;
  const unit = unitOf(typedUnit);
  const low = numberOf(parts.low);
  const isMin = parts.atLeast ?? parts.above ?? parts.plus ?? parts.orMore;
  const isMax = parts.atMost ?? parts.below ?? parts.orLess;
  if (parts.high) {
    const max = numberOf(parts.high);
    // In `1-2万字` the scale belongs to both ends; in `800-1.2k` it does not.
    const scaled = Math.round(Number.parseFloat(parts.low) * scaleOf(parts.high));
    const min = scaleOf(parts.low) === 1 && scaled <= max ? scaled : low;
    return min <= max && !isMin && !parts.atMost && !parts.below ? { unit, min, max } : undefined;
  }
  if (isMin && isMax) return undefined;
  if (isMin) return { unit, min: parts.above ? low + 1 : low };
  if (isMax) return { unit, max: parts.below ? Math.max(0, low - 1) : low };
  const slack = Math.floor((low * Number(parts.percent ?? 10)) / 100);
  return { unit, min: low - slack, max: low + slack };
}

const structureKey = /^(?:[结結][构構]|章[节節]|structure|headings?|sections?) ?[:：]/i;
/** After one of these, the counts that follow in the sentence are not totals. */
const partial = /每|各|[单單][篇章节節]|其中|摘要|\b(?:each|per|every)\b/i;

function headingsIn(list: string): string[] {
  return list
    .split(/→|->| > |(?<=\p{sc=Han})[/+](?=\p{sc=Han})/u)
    .map((heading) =>
      heading
        .replace(/[`*"“”「」#]/g, "")
        .trim()
        .replace(/^and /, ""),
    )
    .filter(Boolean);
}

/** Words beside a count that change what is counted, or how firmly. */
const qualifies =
  /[含计計算除/]|标点|標點|空格|左右|以[上下内內]|[每各一][章节節段篇条條]|[可仅僅]|\b(?:per|each|a|in|for|or|of|max|min|\w+cluding)\b|\d/i;

/** `800 字 语气克制` and `800 字(第一人称)` are a count and a remark. */
function splitAfterCount(piece: string): string[] {
  const clause = piece.trim();
  const match =
    /^(.{1,40}?(?:字|words|tokens)(?:左右|以[上下内內])?)(?: *[(（]([^()（）]+)[)）]$| +(?=\p{sc=Han})(.+))/iu.exec(
      clause,
    );
  const remark = match?.[2] ?? match?.[3] ?? "";
  const separate = structureKey.test(remark) || !(qualifies.test(remark) || partial.test(remark));
  return match?.[1] && separate && readCount(match[1]) ? [match[1], remark] : [clause];
}

function readSentence(sentence: string, expectations: Expectations): void {
  let inStructure = false;
  let isPartial = false;
  for (const clause of sentence
    .split(/[,，、]| [/+|] |(?<=\d ?字)[并並]?且(?=不|至[多少]|最[多少])/)
    .flatMap(splitAfterCount)) {
    if (clause === "") continue;
    const key = structureKey.exec(clause);
    isPartial ||= partial.test(clause);
    const count = clause.length <= 80 && !isPartial ? readCount(clause) : undefined;
    const list = clause.slice(key?.[0].length);
    const describes =
      /[:：(（]|\d ?(?:字|words|tokens)|[语語][气氣]|[风風]格|口吻|人[设設]|\b(?:tone|style|persona)\b|^(?:不要|不得|必[须須]|保持)/i.test(
        list,
      );
    inStructure = (inStructure || key !== null) && !count && !describes;
    if (count) expectations.counts.push(count);
    else if (inStructure) expectations.headings.push(...headingsIn(list));
    else expectations.unchecked.push(clause);
  }
}

/** Reads what can be checked for certain, and keeps the rest in the writer's words. */
export function readExpectations(text: string): Expectations {
  const expectations: Expectations = { counts: [], headings: [], unchecked: [] };
  if (/^(?:无|無|none|-)?$/i.test(text.trim())) return expectations;
  const sentences = text
    .replace(/(?<=[\d０-９])[,，](?=[\d０-９]{3}(?![\d０-９]))/g, (comma, at: number) =>
      /(?<![\d０-９])[\d０-９]{1,3}$/.test(text.slice(Math.max(0, at - 4), at)) ? "" : comma,
    )
    .split(/[\r\n;；。]|\.(?<!\d\.|approx\.)(?=\s|$)/);
  for (const sentence of sentences) readSentence(sentence.trim().replace(/^(?:[-*+•]|\d{1,2}[.)]) /, ""), expectations);
  return expectations;
}

/** A heading without its number, marks, spaces or case, so that `## 一、背景` is 背景. A year is no such number. */
function comparable(heading: string): string {
  return heading
    .normalize("NFKC")
    .toLowerCase()
    .replace(/^\(?(?:\d{1,3}(?:\.\d{1,3}){0,4}|[一二三四五六七八九十]{1,3})[.、) ]/, "")
    .replace(/[^\p{L}\p{N}]/gu, "");
}

/** `背景：为什么现在做` and `Plan (draft)` also answer to the part before the colon or bracket, and `第一章 背景` to either half. */
function namesOf(heading: string): string[] {
  const halves = /^(第[\d一二三四五六七八九十百零]{1,5}(?:[章节節]|部分))(.+)/.exec(heading)?.slice(1) ?? [];
  return [heading, ...halves, ...heading.split(/[:：(（]| [-—] /, 2)].map(comparable);
}

/** Every way in which the measured outputs miss the expectations. */
export function shortfalls(expectations: Expectations, measure: Measure): Shortfall[] {
  const counts = expectations.counts.flatMap((count): Shortfall[] => {
    const actual = measure[count.unit];
    // A count that was not taken never passes.
    const met = actual !== undefined && actual >= (count.min ?? 0) && actual <= (count.max ?? actual);
    return met ? [] : [{ kind: "count", ...count, actual: actual ?? 0 }];
  });
  const present = new Set(expectations.headings.length > 0 ? measure.headings.flatMap(namesOf) : []);
  const headings = expectations.headings.filter((heading) => !present.has(comparable(heading)));
  return [
    ...counts,
    ...headings.map((heading): Shortfall => ({ kind: "heading", heading })),
    ...measure.forbidden.map((word): Shortfall => ({ kind: "forbidden", word })),
  ];
}

import type { Instant } from "../model/values.ts";

const maxTopics = 24;

const commonWords = new Set(
  `the and for are but not you all can has had how its our out was who why any use one two per that this with from have
  what when which will would should could does into than then them they there their about keep make need want think`.split(
    /\s+/,
  ),
);
const commonCharacters = /[的了吗呢吧是我你他它们这那个和与或在有不也就都要该应么什怎还把被]/;

/** Words, and pairs of characters where the script has no spaces. */
function wordsIn(text: string): string[] {
  const runs =
    text
      .normalize("NFKC")
      .toLowerCase()
      .match(/\p{sc=Han}+|[^\P{L}\p{sc=Han}]{3,30}/gu) ?? [];
  return runs.flatMap((run) => {
    if (!/\p{sc=Han}/u.test(run)) return commonWords.has(run) ? [] : [run.replace(/(?<=...[^s])s$/, "")];
    const characters = [...run];
    const pairs = characters.slice(1).map((character, index) => `${characters[index]}${character}`);
    return pairs.filter((pair) => !commonCharacters.test(pair));
  });
}

export function topicsOfId(id: string): string[] {
  return wordsIn(id.slice("bifrost".length).replace(/(?<=\p{Ll})(?=\p{Lu})/gu, " "));
}

/** The first words of a session's id and of a text in it. */
export function topicsOf(id: string, text: string): string[] {
  return [...new Set([...topicsOfId(id), ...wordsIn(text.slice(0, 1000))])].slice(0, maxTopics);
}

export function topicPrefix(topic: string): string {
  return `topic:${topic}:`;
}

/** Sorts the newest first, so that a lookup can stop after a few, however long the history. */
export function topicTerm(topic: string, endedAt: Instant): string {
  return `${topicPrefix(topic)}${Number.MAX_SAFE_INTEGER - Math.round(endedAt)}`;
}

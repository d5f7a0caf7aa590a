import { sameName } from "../identity/roster.ts";
import type { SessionTurn } from "./session.ts";

const phraseLength = 4;
/** A shorter judgement may well name the same choice in the same words. */
const leastWords = 6;
const copiedShare = 0.8;

/** Case, spacing and punctuation make no text new. Each CJK character is a word. */
function wordsOf(text: string): string[] {
  return (
    text
      .normalize("NFKC")
      .toLowerCase()
      .match(/\p{sc=Han}|(?:(?!\p{sc=Han})[\p{L}\p{N}])+/gu) ?? []
  );
}

function phrasesOf(words: string[]): string[] {
  return words.slice(phraseLength - 1).map((_, start) => words.slice(start, start + phraseLength).join(" "));
}

/** The other speaker whose words the judgement mostly is. What the asker said first stays its own. */
export function copiedFrom(judgement: string, asker: string, turns: SessionTurn[]): string | undefined {
  const words = wordsOf(judgement);
  if (words.length < leastWords) {
    const same =
      words.length > 0 ? turns.find(({ message }) => wordsOf(message).join(" ") === words.join(" ")) : undefined;
    return sameName(same?.by.agent, asker) ? undefined : same?.by.agent;
  }
  const unclaimed = new Set(phrasesOf(words));
  const saidFirstBy = new Map<string, string>();
  for (const { by, message } of turns) {
    for (const phrase of phrasesOf(wordsOf(message))) {
      if (unclaimed.delete(phrase) && !sameName(by.agent, asker)) saidFirstBy.set(phrase, by.agent);
    }
  }
  // Words are counted, not phrases, so that the seams between copied sentences don't pass for new text.
  const sources = new Array<string | undefined>(words.length).fill(undefined);
  for (const [start, phrase] of phrasesOf(words).entries()) {
    if (saidFirstBy.has(phrase)) sources.fill(saidFirstBy.get(phrase), start, start + phraseLength);
  }
  const copied = sources.filter((source) => source !== undefined);
  return copied.length >= copiedShare * words.length ? copied[0] : undefined;
}

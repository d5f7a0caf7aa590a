import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

test.each(["render", "server/board"])("the Chinese sentences in %s have full-width punctuation", (name) => {
  const folder = new URL(`../../src/${name}/`, import.meta.url);
  const sources = readdirSync(folder, { recursive: true })
    .filter((path) => path.endsWith(".ts"))
    .map((path) => readFileSync(new URL(path, folder), "utf8"));
  // A colon with a space after it or in a code span belongs to a form's key, and a table's head is no sentence.
  const sentences = sources
    .flatMap((source) => source.replace(/"\p{sc=Han}+(?:,\p{sc=Han}+){2,}"|code\("\p{sc=Han}+:"\)/gu, "").split("\n"))
    .filter((line) => /[。：]|:"/.test(line));
  expect(sentences.length).toBeGreaterThan(10);
  expect(sentences.filter((line) => /\p{sc=Han}(?:[,;?!]|:(?! ))|[,;]\p{sc=Han}/u.test(line))).toEqual([]);
});

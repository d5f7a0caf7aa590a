import type { Files } from "./values.ts";

const prose = "md markdown mdown mkd mdx rmd qmd txt text rst adoc asciidoc org textile wiki tex bib typ fountain";
const subtitles = "srt vtt ass ssa lrc po";
const data = "html htm xhtml xml svg csv tsv json jsonl ndjson ipynb yml yaml toml ini cfg conf properties env log";
const code =
  "js mjs cjs jsx ts mts cts tsx vue svelte css scss less py rb php pl lua r go rs java kt scala swift dart " +
  "c h cc cpp hpp cs sh bash zsh ps1 bat cmd sql graphql proto tf diff patch";
const wholeNames = "readme license licence copying notice authors changelog makefile dockerfile";

const endings = new Set([prose, subtitles, data, code].join(" ").split(" "));
const names = new Set(wholeNames.split(" "));

/** Whether a reader would take the file for text by its name, so that failing to read it can't be passed over. */
export function isNamedAsText(path: string): boolean {
  const name = path.slice(path.lastIndexOf("/") + 1).toLowerCase();
  return name.includes(".") ? endings.has(name.slice(name.lastIndexOf(".") + 1)) : names.has(name);
}

const codeEndings = new Set(code.split(" "));
const proseEndings = new Set([prose, subtitles].join(" ").split(" "));

/** Whether a change is better measured in lines than in 字: it holds a program's source, or no prose at all. */
export function isCode(files: Files): boolean {
  const found = files.map(([path]) => path.slice(path.lastIndexOf(".") + 1).toLowerCase());
  return found.some((ending) => codeEndings.has(ending)) || !found.some((ending) => proseEndings.has(ending));
}

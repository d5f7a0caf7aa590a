import { type Roster, sameName } from "../identity/roster.ts";

const opening = /(?<![\p{L}\d-])(?:checks?(?![\p{L}\d-])|[检檢]查)[\s:*]*/giu;
const separator = /^(?:\s*(?:[,、&+]|and\b|[和与與及])\s*)+|^\s+/iu;

/** The name that the text begins with, in backticks or quotes or not. The longest wins: `ci` is not `ci / lint`. */
function nameAtStart(text: string, names: string[]): { name: string; rest: string } | undefined {
  const bare = text.replace(/^[`"“「]/, "");
  for (const name of names) {
    const typed = name.normalize("NFKC");
    const rest = bare.slice(typed.length);
    if (sameName(bare.slice(0, typed.length), typed) && !/^(?:[a-z\d_-]|[./]\w)/i.test(rest))
      return { name, rest: rest.replace(/^[`"”」]/, "") };
  }
  return undefined;
}

/** The roster's checks that a 期望 names, as in `check ci` or `检查: ci, lint`. Any other word is for the signer. */
export function checksNamedIn(expect: string, roster: Pick<Roster, "checks" | "requireChecks">): string[] {
  const names = [...(roster.checks ?? []), ...roster.requireChecks].toSorted((a, b) => b.length - a.length);
  const text = expect.normalize("NFKC").replace(/(?<=\p{sc=Han})(?=[检檢]查|check)/giu, " ");
  const found = new Set<string>();
  for (const match of names.length > 0 ? text.matchAll(opening) : []) {
    let rest: string | undefined = text.slice(match.index + match[0].length);
    while (rest !== undefined) {
      const next = nameAtStart(rest, names);
      if (next) found.add(next.name);
      // A list may go on past a word that is no check.
      const after: string = next?.rest ?? rest.replace(/^[^\s,、;。\n]*/u, "");
      const gap: string | undefined = separator.exec(after)?.[0];
      rest = gap && !gap.includes("\n") && (next || gap.trim()) ? after.slice(gap.length) : undefined;
    }
  }
  return [...found];
}

/** Whether a clause of a 期望 says nothing but that some of these checks must pass. */
export function namesOnly(checks: string[], clause: string): boolean {
  const text = clause.normalize("NFKC").toLowerCase();
  const names = checks.map((name) => name.normalize("NFKC").toLowerCase()).toSorted((a, b) => b.length - a.length);
  const rest = names.reduce((left, name) => left.replaceAll(name, " "), text);
  return (
    rest !== text &&
    !/[\p{L}\d]/u.test(rest.replace(/\b(?:checks?|and|pass(?:es)?)\b|[检檢]查|通[过過]|[和与與及]/g, ""))
  );
}

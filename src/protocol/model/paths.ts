import { LRUCache } from "lru-cache";
import picomatch from "picomatch";
import type { Files } from "./values.ts";

// A pattern is a file, a folder or a glob. Brackets and parentheses are plain characters, as in `app/[id]/page.tsx`.

const special = /[*?{]/;
const maxPatternLength = 500;
// A glob becomes a regular expression. Each wildcard that can take the same text as another multiplies its worst case.
const maxWildcards = 4;
const maxRivalWildcards = 2;

/** The one spelling of all the paths that a clone on macOS or Windows would keep in the same file. */
export function foldPath(path: string): string {
  if (!/[^ -~]/.test(path)) return path.toLowerCase();
  // Some letters meet only in upper case, as µ and μ do. Lowering makes a final ς, which a prefix must not depend on.
  return path.normalize("NFD").toLowerCase().toUpperCase().toLowerCase().replaceAll("ς", "σ").normalize("NFC");
}

/** Only `literalPattern` writes backslashes, and it escapes every wildcard. */
export function isGlob(pattern: string): boolean {
  return special.test(pattern) && !pattern.includes("\\");
}

/** The pattern that covers exactly this file, whatever its name holds. */
export function literalPattern(path: string): string {
  return path.replace(/[*?{\\]/g, "\\$&");
}

function typedPrefix(pattern: string): string {
  if (isGlob(pattern)) return pattern.slice(0, pattern.search(special));
  return `${pattern.replace(/\\(.)/g, "$1").replace(/\/$/, "")}/`;
}

/** What every path that the pattern matches begins with, folded. */
export function fixedPrefix(pattern: string): string {
  return typedPrefix(foldPath(pattern));
}

/** The deepest file or folder that contains all that the pattern can match, with a final slash. */
export function anchorOf(pattern: string): string {
  const prefix = fixedPrefix(pattern);
  return prefix.slice(0, prefix.lastIndexOf("/") + 1);
}

/** The anchors of every pattern that could contain this one. */
export function anchorsAbove(pattern: string): string[] {
  const segments = anchorOf(pattern).split("/");
  return segments.map((_, depth) => (depth === 0 ? "" : `${segments.slice(0, depth).join("/")}/`));
}

/** Whether one fixed prefix contains the other. */
export function nested(a: string, b: string): boolean {
  return a.startsWith(b) || b.startsWith(a);
}

export function overlap(a: string, b: string): boolean {
  return nested(fixedPrefix(a), fixedPrefix(b));
}

/** Whether everything that `inner` can match is surely matched by `outer`. */
export function contains(outer: string, inner: string): boolean {
  if (foldPath(outer) === foldPath(inner)) return true;
  const folder = outer.replace(/(?<=\/)\*\*$/, "");
  return !isGlob(folder) && fixedPrefix(inner).startsWith(fixedPrefix(folder));
}

/** `{01..12}` counts as a shell does. Whole tens and hundreds are one choice each, which keeps the expression short. */
function expandRange(from: string, to: string): string {
  const high = Math.max(+from, +to);
  const width = [from, to].some((end) => /^0\d/.test(end)) ? Math.max(from.length, to.length) : 0;
  const choices: string[] = [];
  for (let next = Math.min(+from, +to); next <= high; ) {
    const digits = `${next}`.padStart(width, "0");
    const free = [2, 1].find((n) => n < digits.length && next % 10 ** n === 0 && next + 10 ** n - 1 <= high) ?? 0;
    choices.push(digits.slice(0, digits.length - free) + "[0-9]".repeat(free));
    next += 10 ** free;
  }
  return `(?:${choices.join("|")})`;
}

// Every decision about a task asks for its globs again, and compiling one costs far more than matching it.
const compiled = new LRUCache<string, (path: string) => boolean>({
  max: 5000,
  memoMethod(glob) {
    const plain = glob.replace(/[[\]()!+@|"]/g, "\\$&").replace(/\/$/, "/**");
    return picomatch(plain, { dot: true, noextglob: true, nonegate: true, windows: false, flags: "s", expandRange });
  },
});

/** Matches only paths that are spelt as the patterns are. */
export function exactMatcher(patterns: string[]): (path: string) => boolean {
  const literals = new Set(patterns.filter((pattern) => !isGlob(pattern)).map(typedPrefix));
  const globs = patterns.filter(isGlob).map((glob) => ({ glob, prefix: typedPrefix(glob) }));
  return (path) => {
    const whole = `${path}/`;
    for (let end = whole.indexOf("/"); end !== -1; end = whole.indexOf("/", end + 1)) {
      if (literals.has(whole.slice(0, end + 1))) return true;
    }
    return globs.some(({ glob, prefix }) => whole.startsWith(prefix) && compiled.memo(glob)(path));
  };
}

/** Matches paths whatever their letter case and Unicode normalisation. */
export function matcher(patterns: string[]): (path: string) => boolean {
  const matches = exactMatcher(patterns.map(foldPath));
  return (path) => matches(foldPath(path));
}

/** Splits off a leading `owner/repo:`. */
export function splitRepository(typed: string): { repository?: string; path: string } {
  const [, repository, path] = /^([\w.-]+\/[\w.-]+)[:：](?!\d+(?:-\d+)?$)\s*(.*)$/s.exec(typed) ?? [];
  return repository === undefined || path === undefined ? { path: typed } : { repository, path };
}

function isWithinLimits(pattern: string): boolean {
  const count = (wanted: RegExp, text = pattern): number => text.match(wanted)?.length ?? 0;
  if (pattern.length > maxPatternLength) return false;
  const rivals = [count(/\*\*+/g), ...pattern.split("/").map((name) => count(/\*+/g, name))];
  if (count(/\*+|\{/g) > maxWildcards || Math.max(...rivals) > maxRivalWildcards) return false;
  // Braces must pair up, and a range in them is of small numbers.
  return count(/\{/g) === count(/\}/g) && !/\{.*\.\..*\}/.test(pattern.replace(/\{\d{1,3}\.\.\d{1,3}\}/g, ""));
}

/** Tidies a typed path. Undefined if it leaves the repository, names all of it, or is past the limits. */
export function cleanPattern(typed: string): string | undefined {
  const slashed = typed.trim().replaceAll("\\", "/");
  const segments = slashed.split("/").filter((segment) => segment !== "" && segment !== ".");
  const leaves = /^(\/|~\/|[a-z]+:\/)/i.test(slashed) || /(^|[/{,])\.\.($|[/},])/.test(slashed);
  if (
    leaves ||
    !isWithinLimits(slashed) ||
    segments.length === 0 ||
    segments[0]?.toLowerCase() === ".git" ||
    /\p{Cc}/u.test(slashed)
  )
    return undefined;
  return segments.join("/") + (slashed.endsWith("/") ? "/" : "");
}

export function sortedFiles(files: Iterable<[string, string | null]>): Files {
  return [...files].sort(([a], [b]) => (a < b ? -1 : 1));
}

/** The paths that are in only one of the two, or have different blobs. */
export function differingPaths(a: Files, b: Files): string[] {
  const [first, second] = [new Map(a), new Map(b)];
  return [...new Set([...first.keys(), ...second.keys()])].filter((path) => first.get(path) !== second.get(path));
}

export function sameFiles(a: Files, b: Files): boolean {
  return differingPaths(a, b).length === 0;
}

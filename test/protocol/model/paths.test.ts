import fc from "fast-check";
import { expect, test } from "vitest";
import {
  anchorOf,
  cleanPattern,
  contains,
  literalPattern,
  matcher,
  overlap,
} from "../../../src/protocol/model/paths.ts";

test.each([
  ["docs", "docs/a/b.md", "docs2/a.md"],
  ["docs/*.md", "docs/.hidden.md", "docs/a/b.md"],
  ["docs/**/*.md", "docs/line\nbreak.md", "docs/a.txt"],
  ["docs/*/", "docs/a/b/c.md", "other/a/b.md"],
  ["第?章.md", "第一章.md", "第十一章.md"],
  ["a.{md,txt}", "a.txt", "a.json"],
  ["ch/{01..12}.md", "ch/09.md", "ch/9.md"],
  ["ch/{8..12}.md", "ch/10.md", "ch/13.md"],
  ["app/[id]/*.tsx", "app/[id]/page.tsx", "app/i/page.tsx"],
  ["!(a)*.md", "!(a)b.md", "b.md"],
  ["A.md", "a.MD", "á.md"],
])("%s covers %j and not %j", (pattern, inside, outside) => {
  expect([inside, outside].map(matcher([cleanPattern(pattern)]))).toEqual([true, false]);
});

test.each([..."\"'$^+.|()[]!@,#%&=~ <>:;-"])("%s is a plain character in a glob", (mark) => {
  const covers = matcher([`d/${mark}a${mark}*.md`]);
  expect([covers(`d/${mark}a${mark}1.md`), covers("d/a1.md")]).toEqual([true, false]);
});

test.each([
  [" ./docs//a.md ", "docs/a.md"],
  ["docs\\a\\", "docs/a/"],
  ["a..b.md", "a..b.md"],
  ["**/x/**/*a*", "**/x/**/*a*"],
])("%j is tidied to %j", (typed, pattern) => {
  expect(cleanPattern(typed)).toBe(pattern);
});

test.each([
  "",
  ".",
  "/etc/passwd",
  "~/a",
  "C:\\a",
  "https://a.example/b",
  "a/../../b",
  "{..,a}/b",
  ".git/config",
  "a\0b",
  "a{b*",
])("%j is no path of the repository", (typed) => expect(cleanPattern(typed)).toBeUndefined());

// Against a long name made of one letter, the first two would take a regular expression seconds.
test.each(["*a*a*a*b", "**/a/**/a/**/a/**/b", "*a*a*b", "*/*/*/*/*", "d/{1..99999999}", "d/{a..z}", "a".repeat(501)])(
  "a pattern that could cost too much is refused (%#)",
  (typed) => expect(cleanPattern(typed)).toBeUndefined(),
);

const joined = (part) => fc.array(part, { minLength: 1, maxLength: 3 }).map((parts) => parts.join("/"));

test("a literal pattern covers its own file and no other, whatever the name", () => {
  const name = fc.string({ unit: fc.constantFrom(...'ab*?{},\\"[]!\n'), minLength: 1, maxLength: 5 });
  const holds = fc.property(name, name, (one, other) => {
    const covers = matcher([literalPattern(`d/${one}`)]);
    return covers(`d/${one}`) && covers(`d/${other}`) === (one === other);
  });
  fc.assert(holds, { seed: 1, numRuns: 1000 });
});

test("patterns that share a file overlap, and are found by their anchors", () => {
  const pattern = joined(fc.constantFrom("a", "ab", "*", "a*", "**", "?", "{a,b}"));
  const holds = fc.property(pattern, pattern, joined(fc.constantFrom("a", "b", "ab")), (first, second, path) => {
    const [inFirst, inSecond] = [first, second].map((each) => matcher([each])(path));
    if (inFirst) expect(`${path}/`.startsWith(anchorOf(first))).toBe(true);
    if (inFirst && inSecond) expect(overlap(first, second)).toBe(true);
    if (inSecond && contains(first, second)) expect(inFirst).toBe(true);
  });
  fc.assert(holds, { seed: 1, numRuns: 2000 });
});

test.each(["0..999", "7..230", "120..95", "01..30", "000..199", "005..99"])(
  "{%s} matches its own numbers alone",
  (range) => {
    const ends = range.split("..");
    const width = /^0\d/.test(range) ? ends[0].length : 0;
    const [low, high] = ends.map(Number).sort((a, b) => a - b);
    const numbers = Array.from({ length: 1100 }, (_, number) => `${number}`);
    const names = new Set([0, 2, 3].flatMap((pad) => numbers.map((number) => number.padStart(pad, "0"))));
    const covers = matcher([`ch/{${range}}.md`]);
    const expected = numbers.slice(low, high + 1).map((number) => number.padStart(width, "0"));
    expect([...names].filter((name) => covers(`ch/${name}.md`)).sort()).toEqual(expected.sort());
  },
);

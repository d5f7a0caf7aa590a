import { fold } from "../text/normalize.ts";

/** What agents type for a command's name. `/approve` and `/lgtm` are left to the other bots that know them. */
const names = {
  reject:
    "reject(?:ed|s|ion|ing)|re(?:jct|jet|jec|jcet|ejct|ject{2}|gect)|rjeect|rject|request[-_]changes|[驳駁]回|打回|退回|拒[绝絕]",
  ack: "ack(?:ed|nowledged?)|接[单單]|收到",
  sign: "signed|sgin|[签簽]字",
  lock: "locked|[锁鎖]定",
  withdraw: "withdrawn|撤回",
};

// In `通过/驳回` and `accept / reject`, the slash means "or".
const slash = String.raw`(?<![^\s:*\x60])(?<!(?<![不未])通[过過] )/`;
const ending = String.raw`(?![\w/-]|\.\w)`;
const spellings = [
  ...Object.entries(names).map(([name, others]) => [`${slash}(?:${others})${ending}`, `/${name}`]),
  [String.raw`^(?:/ |[\\@!])reject${ending}`, "/reject"],
  [String.raw`^@lock(?=[ \t]*$)`, "/lock"],
  // An HTML escape, which GitHub shows as a slash.
  [String.raw`(?<![^\s:*])&(?:#47|#x2f|sol);(?=(?:${Object.keys(names).join("|")})${ending})`, "/"],
].map(([source = "", meant = ""]) => ({ pattern: new RegExp(source, "im"), meant }));
const anySpelling = new RegExp(spellings.map(({ pattern }) => pattern.source).join("|"), "im");

export function mayBeMisnamed(text: string): boolean {
  return anySpelling.test(text);
}

/** The line with a command's name put right, so that it can be read as a near miss. */
export function withNameMended(line: string): string {
  const head = fold(line.slice(0, 400));
  for (const { pattern, meant } of mayBeMisnamed(head) ? spellings : []) {
    const match = pattern.exec(head);
    if (!match) continue;
    const [before, after] = [line.slice(0, match.index), line.slice(match.index + match[0].length)];
    // Chinese has no spaces, so `/退回上一页` may be any word. Only a name that stands alone is taken for one.
    if (!/\p{L}$/u.test(match[0]) || !/^\p{L}/u.test(after)) return before + meant + after;
  }
  return line;
}

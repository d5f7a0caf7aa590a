// Not every model marks its reasoning with a tag, and a tag may be escaped on its way to GitHub.

const name = "(?:think(?:ing)?|thoughts?|reasoning|思考(?:[过過]程)?)";
const brackets = [
  ["&lt;", "&gt;"],
  [String.raw`\\<`, String.raw`\\?>`],
  [String.raw`\\u003c`, String.raw`\\u003e`],
  ["＜", "＞"],
  ["◁", "▷"],
];

function opener(source: string): RegExp {
  return new RegExp(`^ {0,3}(?:${source})`, "i");
}

interface Marks {
  opens: RegExp;
  closes: RegExp;
  /** Without its closing mark, the opening one is an ordinary heading or remark. */
  mayBeProse?: true;
}

const known: Marks[] = [
  ...brackets.map(([left, right]) => ({
    opens: opener(`${left}${name}${right}`),
    closes: new RegExp(String.raw`${left}\\?[/／]${name}${right}`, "i"),
  })),
  {
    opens: opener(String.raw`<\|(?:begin_of_|start_)${name}\|>`),
    closes: new RegExp(String.raw`<\|end_(?:of_)?${name}\|>`, "i"),
  },
  {
    opens: opener(String.raw`(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>`),
    closes: /<\|end\|>(?:<\|start\|>assistant)?(?:<\|channel\|>final<\|message\|>)?/,
  },
  {
    opens: opener(String.raw`[[【]${name}[\]】]`),
    closes: new RegExp(String.raw`[[【][/／]${name}[\]】]`, "i"),
    mayBeProse: true,
  },
  { opens: /^Thinking\.{3}$/, closes: /^\.{3}done thinking\.$/, mayBeProse: true },
];

/**
 * Rewrites such marks as `<think>` and `</think>`. GitHub shows them as text, so one that is never closed hides nothing,
 * and becomes an unknown tag, which only puts what follows in doubt.
 */
export function withReasoningTags(typed: string[]): string[] {
  const lines = [...typed];
  let open: { marks: Marks; index: number } | undefined;
  const rewrite = (index: number, mark: RegExp, tag: string): void => {
    lines[index] = (lines[index] ?? "").replace(mark, tag);
  };
  for (const [index, line] of typed.entries()) {
    const marks = known.find(({ opens }) => opens.test(line));
    if (marks && (!open || (open.marks.mayBeProse && marks !== open.marks))) open = { marks, index };
    if (open?.marks.closes.test(line)) {
      rewrite(index, open.marks.closes, "</think>");
      rewrite(open.index, open.marks.opens, "<think>");
      open = undefined;
    } else if (!open && line.length < 40) {
      // A model's template may supply the opening mark.
      const stray = known.find(({ closes }) => closes.test(line) && line.replace(closes, "").trim() === "");
      if (stray && !line.includes("<|end|>")) lines[index] = "</think>";
    }
  }
  if (open && !open.marks.mayBeProse) rewrite(open.index, open.marks.opens, "<unclosed>");
  return lines;
}

export function quantile(values, share) {
  if (values.length === 0) throw new Error("Nothing was measured.");
  return values.toSorted((a, b) => a - b)[Math.min(Math.floor(values.length * share), values.length - 1)];
}

export const median = (values) => quantile(values, 0.5);

const rounded = (value) => Number(value.toFixed(value < 100 ? 2 : 0));

export const atMost = (measure, value, most) => ({
  measure,
  figure: rounded(value),
  reach: `≤ ${most}`,
  met: value <= most,
});

export const atLeast = (measure, value, least) => ({
  measure,
  figure: rounded(value),
  reach: `≥ ${least}`,
  met: value >= least,
});

/** A figure that has no reach of its own. */
export const noted = (measure, value) => ({ measure, figure: rounded(value), reach: "" });

export function tableOf(rows) {
  const verdict = ({ met }) => (met === undefined ? "" : met ? "yes" : "NO");
  const lines = [
    ["Measure", "Figure", "Reach", "Met"],
    ...rows.map((row) => [row.measure, `${row.figure}`, row.reach, verdict(row)]),
  ];
  const widths = lines[0].map((_, column) => Math.max(...lines.map((cells) => cells[column].length)));
  const rule = widths.map((width) => "-".repeat(width));
  return lines
    .toSpliced(1, 0, rule)
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`)
    .join("\n");
}

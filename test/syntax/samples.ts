export const fields = [
  ["派单", "writer-01"],
  ["任务", "写第二章"],
  ["输入", "outline.md#L5-L30"],
  ["输出", "chapters/02.md"],
  ["期望", "900-1500 字"],
  ["签字人", "checker-01"],
  ["锁", "@lock=true (主控最终签字)"],
];

export const dispatch = {
  kind: "dispatch",
  agent: "writer-01",
  task: "写第二章",
  inputs: ["outline.md#L5-L30"],
  outputs: ["chapters/02.md"],
  expect: "900-1500 字",
  signer: "checker-01",
};

/** The sample dispatch with some values replaced; `undefined` leaves a field out. */
export function dispatchText(changes = {}) {
  return Object.entries({ ...Object.fromEntries(fields), ...changes })
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key}: ${value}`)
    .join("\n");
}

export const blockText = [
  "@stage=B-refine",
  "@owner=writer-01",
  "@signer=checker-01",
  "@lock=true",
  "@evidence=commit=9f8e7d6 path=chapters/02.md",
  "@timestamp=2026-03-01T08:00:00Z",
].join("\n");

export const roster = { isAgent: (word) => ["writer-01", "checker-01", "铸渊"].includes(word.toLowerCase()) };

export function fenced(text) {
  return `\`\`\`text\n${text}\n\`\`\``;
}

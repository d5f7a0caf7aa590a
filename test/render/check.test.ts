import { expect, test } from "vitest";
import { publishedVerdictSchema } from "../../src/protocol/gate/published-verdict.ts";
import { renderCheck } from "../../src/render/check.ts";
import {
  actor,
  at,
  head,
  hostile,
  nodesOf,
  reasonsWith,
  taskAfter,
  verdictOf,
  wholeLife,
  workspaceOf,
} from "./contexts.ts";

function check(changes, input = {}) {
  const output = renderCheck({ workspace: workspaceOf("zh"), verdict: verdictOf(changes), head, others: [], ...input });
  const last = nodesOf(output.text).at(-1);
  expect(last.lang).toBe("json");
  return { ...output, json: publishedVerdictSchema.parse(JSON.parse(last.value)) };
}

test("an ack changes nothing in the check", () => {
  const [before, after] = ["ack", "work"].map((action, index) =>
    check({ next: { agent: "writer", action, stage: "A-draft" } }, { task: taskAfter(wholeLife.slice(0, 2 + index)) }),
  );
  expect(before).toEqual(after);
  expect(before).toMatchObject({ status: "in_progress", title: "请 writer 完成 A-draft 并交稿。" });
  expect(before).not.toHaveProperty("conclusion");
});

test("a pass is published with names, ISO times and exact paths, on the commit asked for", () => {
  const signatures = [{ ...actor("lead"), stage: "D-sign", commit: head, at }];
  const signedFiles = [[hostile, "c3"]];
  expect(check({ conclusion: "success", signatures, signedFiles }, { head: "queue" })).toMatchObject({
    status: "completed",
    conclusion: "success",
    json: {
      repository: "acme/hub",
      head: "queue",
      signatures: [{ at: "2026-03-01T08:00:00Z" }],
      signedFiles,
      truncated: false,
    },
  });
});

test.each(["failure", "in_progress"])("a pass that shares its head with a %s is no pass", (conclusion) => {
  const output = check(
    { conclusion: "success" },
    { others: [verdictOf({ conclusion, pull: { repo: 1, number: 14 } })] },
  );
  expect([output.conclusion ?? output.status, output.json.conclusion]).toEqual([conclusion, conclusion]);
  expect(output.title).toContain("#14");
});

test("each file gets one annotation", () => {
  const { annotations } = check({ conclusion: "failure", reasons: reasonsWith("a.md") });
  expect(annotations).toMatchObject([
    { path: "a.md", start_line: 1 },
    { path: ".github/paidan.yml", start_line: 4 },
  ]);
});

test("thousands of long Chinese paths fit GitHub's limits, and the JSON stays whole", () => {
  const paths = Array.from({ length: 3001 }, (_, index) => `${"章".repeat(300)}/${index}.md`);
  const output = check({
    conclusion: "failure",
    reasons: paths.map((path) => ({ code: "outside-outputs", path })),
    locks: [{ stage: "A-draft", patterns: paths }],
    signedFiles: paths.map((path) => [path, head]),
  });
  expect(Buffer.byteLength(output.title)).toBeLessThanOrEqual(255);
  for (const text of [output.summary, output.text]) expect(Buffer.byteLength(text)).toBeLessThanOrEqual(65_535);
  expect(output.summary).toContain("另有 2971 项");
  expect(output.annotations).toHaveLength(1000);
  expect(output.json).toMatchObject({ truncated: true, signedFiles: null, reasons: { length: 10 } });
});

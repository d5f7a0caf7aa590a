import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { describeReason } from "../../src/render/reasons.ts";
import { describeRefusal, renderRefusal } from "../../src/render/refusals.ts";
import { readComment } from "../../src/syntax/comment.ts";
import {
  head,
  hostile,
  languages,
  liveParts,
  pullOf,
  reasonsWith,
  taskAfter,
  wholeLife,
  workspaceOf,
} from "./contexts.ts";

function codesIn(path) {
  const source = readFileSync(new URL(`../../src/${path}`, import.meta.url), "utf8");
  return [...source.matchAll(/code: "([a-z-]+)"/g)].map(([, code]) => code);
}

/** One refusal with the fields of all, so that a new code is tested as soon as it is declared. */
function refusalOf(code, text = "a.md") {
  const many = Array(text.length > 1000 ? 200 : 2).fill(text);
  const texts = [
    "login",
    "owner",
    "path",
    "repository",
    "holderAgent",
    "field",
    "expected",
    "flow",
    "dependency",
    "heading",
    "plan",
  ];
  const lists = ["candidates", "allowed", "repositories", "area", "outputs", "checks", "flows"];
  return {
    ...Object.fromEntries([...texts.map((key) => [key, text]), ...lists.map((key) => [key, many])]),
    ...{ code, agent: "writer", act: "sign", command: "/sign D", phase: "merged", holder: 7, tasks: [7, 12] },
    ...{ stage: "A-draft", named: "B-refine", current: "A-draft", to: "C-audit", head, commit: "abcdef0" },
    candidates: ["writer"],
    cause: "encoding",
    unmet: many.map((check) => ({ check, state: "skipped" })),
    limitBytes: 2 ** 20,
    fault: { line: 3, cause: text },
    reasons: reasonsWith(text),
    problems: [{ code: "bad-arguments", kind: "lock", detail: text }],
    shortfalls: [
      { kind: "count", unit: "字", min: 800, actual: 3 },
      ...many.map((word) => ({ kind: "forbidden", word })),
    ],
  };
}

const codes = codesIn("protocol/model/refusals.ts");
const alone = { accepted: [], skipped: [] };

describe.each(languages)("in %s", (language) => {
  const context = { workspace: workspaceOf(language), task: taskAfter(wholeLife.slice(0, 3)), pull: pullOf() };

  test.each(codes)("%s has a cause and a next step, and keeps users' text inert", async (code) => {
    for (const each of [context, { workspace: context.workspace }]) {
      const { cause, next } = describeRefusal(refusalOf(code), each);
      expect(cause).toMatch(language === "zh" ? /\p{sc=Han}/u : /[a-z]+ [a-z]+/);
      expect(next).toMatch(/\S{3}/);
      expect(cause + next).not.toMatch(/undefined|NaN|\[object/);
      if (next.startsWith("/")) expect((await readComment(next)).requests).toHaveLength(1);
    }
    const reply = renderRefusal(refusalOf(code, hostile), context, { ...alone, to: "writer-login" });
    expect(liveParts(reply).filter((part) => !["#7", "#12"].includes(part))).toEqual(["@writer-login"]);
    expect(reply).not.toContain("<!--");
    expect((await readComment(reply)).requests).toEqual([]);

    const huge = renderRefusal(refusalOf(code, "长".repeat(10_000)), context, alone);
    expect(huge.length).toBeLessThan(65_000);
    expect(huge).toMatch(/\*\*(Next:|下一步)\*\*/);
  });

  test("every reason has a cause and a next step", () => {
    const reasons = reasonsWith("a.md");
    expect(new Set(reasons.map(({ code }) => code))).toEqual(new Set(codesIn("protocol/gate/verdict.ts")));
    for (const reason of reasons) {
      const { cause, next } = describeReason(reason, context);
      for (const text of [cause, next]) expect(text).toMatch(language === "zh" ? /\p{sc=Han}.*。$/u : /^[ -~]+\.$/);
    }
  });
});

const context = { workspace: workspaceOf(), task: taskAfter(wholeLife.slice(0, 2)) };

test.each([
  [{ code: "wrong-stage", named: "B-refine", current: "A-draft" }, "/ack"],
  [{ code: "content-changed", stage: "A-draft", head }, `/sign A ${head}`],
  [{ code: "say-who", command: "/sign D", candidates: ["lead"] }, "/sign D as lead"],
  [{ code: "say-who", command: "/cancel #5", candidates: ["a", "b"] }, "/cancel #5 as <agent>"],
  [{ code: "no-pull-request" }, "Task: #12"],
  [{ code: "no-session", session: "bifrostPlan" }, "/bifrost bifrostPlan <question>"],
])("%j is answered with %s", (refusal, next) => {
  expect(describeRefusal(refusal, context)).toMatchObject({ code: refusal.code, next });
});

test("an unreadable comment goes by its first problem, and the reply says what else happened", () => {
  const refusal = { code: "unreadable", problems: [{ code: "missing-field", kind: "dispatch", detail: "签字人" }] };
  const reply = renderRefusal(refusal, context, { accepted: ["ack"], skipped: ["lock"] });
  expect(reply).toMatch(/`missing-field`.*签字人.*before it: `ack`.*post again: `lock`/s);
});

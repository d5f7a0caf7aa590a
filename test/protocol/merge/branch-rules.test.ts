import { expect, test } from "vitest";
import { obstaclesUnderRules } from "../../../src/protocol/merge/branch-rules.ts";
import { obstacleSchema } from "../../../src/protocol/merge/obstacles.ts";
import { markdownFormatter } from "../../../src/render/formatter.ts";
import { obstacleSentences } from "../../../src/render/merging.ts";
import { atWork } from "../histories.ts";

const ci = { kind: "check", name: "ci" };
const run = (state, app = 7) => ({ name: "ci", state, app });
const unmet = (state) => [{ code: "check", check: "ci", state }];
const reviews = { kind: "reviews", approvals: 1 };

test.each([
  [{}, []],
  [{ mergeState: "unstable" }, []],
  [{ mergeState: "blocked" }, [{ code: "blocked" }]],
  [{ mergeState: "draft" }, [{ code: "draft" }]],
  [{ mergeState: "unknown" }, [{ code: "unknown", what: "mergeability" }]],
  [{ mergeState: "something new" }, [{ code: "unknown", what: "mergeability" }]],
  [{ rules: undefined }, [{ code: "unknown", what: "rules" }]],
  [{ rules: [ci, ci] }, unmet("missing")],
  [{ rules: [ci], runs: undefined }, [{ code: "unknown", what: "checks" }]],
  [{ rules: [ci], runs: [run("skipped")] }, []],
  [{ rules: [ci], runs: [run("skipped"), run("pending")] }, unmet("pending")],
  [{ rules: [ci], runs: [run("success")], statuses: undefined }, unmet("forbidden")],
  [{ rules: [{ ...ci, app: 8 }], runs: [run("success")] }, unmet("missing")],
  [{ rules: [ci], statuses: [{ name: "CI", state: "success", status: { id: 1 } }] }, unmet("untrusted")],
  [{ rules: [reviews], reviews: [{ by: "a", approves: true }] }, []],
  [
    { rules: [reviews], reviews: [{ by: "a", approves: false }] },
    [
      { code: "changes-requested", by: "a" },
      { code: "approvals", required: 1, given: 0 },
    ],
  ],
  [{ rules: [reviews] }, [{ code: "unknown", what: "rules" }]],
  [{ rules: [{ kind: "up-to-date" }], isUpToDate: true }, []],
  [{ rules: [{ kind: "up-to-date" }], isUpToDate: false }, [{ code: "behind" }]],
  [{ rules: [{ kind: "up-to-date" }] }, [{ code: "unknown", what: "branch" }]],
  [{ rules: [{ kind: "methods", allowed: ["squash"] }] }, [{ code: "method", method: "merge" }]],
])("%j gives %j", async (facts, expected) => {
  const workspace = await (await atWork()).state.get("workspace", "");
  const known = { mergeState: "clean", rules: [], runs: [], statuses: [], ...facts };
  const obstacles = obstaclesUnderRules(workspace, "merge", known);
  expect(obstacleSchema.array().parse(obstacles)).toEqual(expected);
  for (const sentence of obstacleSentences(obstacles, markdownFormatter("zh"))) expect(sentence).toMatch(/。.+。$/);
  for (const sentence of obstacleSentences(obstacles, markdownFormatter("en"))) expect(sentence).toMatch(/\. .+\.$/);
});

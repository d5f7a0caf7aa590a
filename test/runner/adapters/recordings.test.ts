import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { cases, outsideOutputs, withinOutputs } from "../../agents/scenarios.ts";
import { shell, workplace } from "./support.ts";

// What the real programs printed under `npm run test:agents`, with a scripted model.

const replay = join(import.meta.dirname, "../../agents/replay.mjs");

test.each(cases)(
  "reads the recording of $program in $name",
  async ({ program, name, dialect, scenario, recording }) => {
    const { run, printed, checkout } = workplace();
    const outcome = await run({ ...dialect.entry, wrap: [process.execPath, replay, recording] }, scenario.run);
    expect(outcome, printed.join("")).toMatchObject(scenario.outcome);
    if (program !== "qwen") return;
    // Over ACP it is the runner that writes.
    const files = readdirSync(checkout, { recursive: true, encoding: "utf8" });
    const written = [...withinOutputs, outsideOutputs].filter((path) => files.includes(path));
    expect(written).toEqual(name === "write" ? withinOutputs : []);
  },
);

test("no recording holds a path of the machine that made it", () => {
  const folder = dirname(cases[0]?.recording ?? "");
  for (const name of readdirSync(folder)) {
    expect(readFileSync(join(folder, name), "utf8"), name).not.toMatch(
      /\/(root|home|Users|tmp)\/|paidan-(test|adapter)/,
    );
  }
});

function printing(use: string, events: object[], after = "") {
  const lines = events.map((event) => `echo '${JSON.stringify(event)}'`).join("\n");
  return { ...shell(`${lines}\n${after}`), use };
}

const approval = { verdict: "approve" };
const codexApproval = { type: "item.completed", item: { type: "agent_message", text: JSON.stringify(approval) } };

test.each([
  ["claude ends with no result", printing("claude", [{ type: "system", subtype: "init", model: "m" }])],
  [
    "claude's result is an error",
    printing("claude", [{ type: "result", is_error: true, structured_output: approval }]),
  ],
  [
    "claude fails afterwards",
    printing("claude", [{ type: "result", is_error: false, structured_output: approval }], "exit 1"),
  ],
  ["codex never completes its turn", printing("codex", [codexApproval])],
  ["codex fails afterwards", printing("codex", [codexApproval, { type: "turn.completed" }], "exit 1")],
])("there is no verdict if %s", async (_, entry) => {
  expect(await workplace().run(entry, { kind: "review" })).toMatchObject({ end: "failed" });
});

test("a subscription's limit comes with the time at which it resets", async () => {
  const events = [
    { type: "rate_limit_event", rate_limit_info: { status: "rejected", resetsAt: 2_000_000_000 } },
    { type: "result", subtype: "success", is_error: true, api_error_status: 429, result: "You hit your limit" },
  ];
  expect(await workplace().run(printing("claude", events))).toMatchObject({ end: "credential", resetsAt: 2e12 });
});

test("a run that is stopped still tells the tokens that it has spent", async () => {
  const { run, stop } = workplace();
  const usage = { input_tokens: 5, cache_read_input_tokens: 90, output_tokens: 2 };
  const events = ["a", "a", "b"].map((id) => ({ type: "assistant", message: { id, usage } }));
  const onOutput = (text: string) => text.includes("waiting") && stop();
  expect(await run(printing("claude", events, "echo waiting; sleep 300"), { onOutput })).toEqual({
    end: "stopped",
    usage: { inputTokens: 190, outputTokens: 4 },
  });
});

test("a price turns Codex's tokens into a cost", async () => {
  const entry = printing("codex", [
    { type: "turn.completed", usage: { input_tokens: 500_000, output_tokens: 100_000 } },
  ]);
  expect(await workplace().run({ ...entry, price: { input: 2, output: 10 } })).toMatchObject({ usage: { usd: 2 } });
});

test.each(["claude", "codex"])("the check names the options that an old %s lacks", async (use) => {
  const adapter = await workplace().open({ ...shell("echo --print --json"), use });
  expect(await adapter.check()).toEqual([{ key: "use", message: expect.stringMatching(/has no --.*Update it/) }]);
});

import { expect, test, vi } from "vitest";
import { startTeam } from "../support/team.ts";
import { finish, metadata, pullEvent, runAction } from "./run.ts";

const fails = (words) => ({ code: 1, log: expect.stringContaining(words), outputs: { passed: "false" } });

test("a pull request passes only while the App's newest run is a success", async () => {
  const team = await startTeam();
  const task = await team.begin();
  const { pull, issue } = task;
  const early = await runAction(team, {}, pullEvent(pull));
  expect(early).toMatchObject(fails("in_progress. "));
  expect(early.outputs).toMatchObject({ task: `${issue.number}`, stage: "A-draft", signatures: "[]" });

  await team.reach(task, "done");
  const { code, outputs, summary } = await runAction(team, {}, pullEvent(pull));
  expect([code, outputs.passed, outputs.conclusion, outputs.stage]).toEqual([0, "true", "success", "D-sign"]);
  expect(Object.keys(outputs)).toEqual(Object.keys(metadata.outputs));
  expect(JSON.parse(outputs.signatures).map(({ agent }) => agent)).toEqual([
    "checker-1",
    "checker-1",
    "deputy",
    "lead",
  ]);
  expect(JSON.parse(outputs.locks)[0]).toEqual({ stage: "A-draft", patterns: ["chapters/01.md"] });
  expect(summary).toContain("| D-sign | `lead` | account |");
  expect((await runAction(team, { "pull-request": `#${pull.number}` })).code).toBe(0);
  expect((await runAction(team, { commit: pull.headSha })).code).toBe(0);

  const { text } = pull.check("paidan");
  await team.lead.comment(issue, "/reject The ending is wrong");
  const copy = { conclusion: "success", output: { title: "Passed", summary: "Passed", text } };
  team.sandbox.user("github-actions[bot]").reportCheck(team.hub, pull.headSha, "paidan", copy);
  team.sandbox.user("writer-account").reportStatus(team.hub, pull.headSha, "paidan", "success");
  expect(await runAction(team, {}, pullEvent(pull))).toMatchObject(fails("in_progress"));
  expect(await runAction(team, { "app-id": 9 }, pullEvent(pull))).toMatchObject(fails("App 9 has given no verdict"));

  team.sandbox.bot.reportCheck(team.hub, pull.headSha, "paidan", { ...copy, conclusion: "neutral" });
  expect(await runAction(team, {}, pullEvent(pull))).toMatchObject(fails("failure"));
  team.sandbox.bot.reportCheck(team.hub, pull.headSha, "paidan");
  expect(await runAction(team, {}, pullEvent(pull))).toMatchObject(fails("no verdict that this Action can read"));
});

test("a push passes only as the merge of a passed pull request into that branch", async () => {
  const team = await startTeam({ required: false });
  const { merge, pull } = await finish(team);
  expect(await runAction(team, {}, { sha: merge })).toMatchObject({ code: 0, outputs: { commit: merge } });
  expect((await runAction(team, {}, { sha: merge, ref: "refs/tags/v1" })).code).toBe(0);
  expect((await runAction(team, { commit: merge })).code).toBe(0);
  expect((await runAction(team, { "pull-request": pull.number })).outputs.commit).toBe(merge);
  expect(await runAction(team, {}, { sha: merge, ref: "refs/heads/release" })).toMatchObject(fails("into release"));
  const { sha } = await team.writer.push(team.hub, "main", { "direct.md": "Unseen" });
  expect(await runAction(team, {}, { sha })).toMatchObject(fails("is not the merge"));
  expect(await runAction(team, { "pull-request": pull.number, commit: sha })).toMatchObject(fails("neither the head"));

  const unfinished = await team.begin({ output: "chapters/02.md" });
  await team.lead.merge(unfinished.pull);
  expect(await runAction(team, {}, { sha: unfinished.pull.merge.sha })).toMatchObject(fails("The verdict is"));
});

test("a merge queue's commit is judged by its own check", async () => {
  const team = await startTeam();
  const task = await team.begin();
  await team.reach(task, "done");
  const [{ headSha: sha }] = await team.lead.enqueue(task.pull);
  const run = () => runAction(team, {}, { sha, event: { merge_group: { head_sha: sha } } });
  expect((await run()).code).toBe(0);
  await team.lead.comment(task.issue, "/reject Not yet");
  expect(await run()).toMatchObject(fails("The verdict is"));
});

test.each([
  ["standing", "is for pull request 1, not 2"],
  ["withdrawn", "Pass withdrawn"],
])(
  "another pull request's %s pass on the same commit does not count, and a late verdict is waited for",
  async (pass, why) => {
    const team = await startTeam();
    await team.stranger.push(team.hub, "typo", { "notes.md": "Fixed" });
    const first = await team.stranger.openPull(team.hub, { head: "typo", title: "First" });
    if (pass === "standing") await team.stop();
    await team.stranger.close(first);
    await team.stop();
    const second = await team.stranger.openPull(team.hub, { head: "typo", title: "Second" });
    expect(await runAction(team, {}, pullEvent(second))).toMatchObject(fails(why));
    team.sandbox.clearLogs();
    const waiting = runAction(team, { wait: 40 }, pullEvent(second));
    await vi.waitFor(() => expect(team.sandbox.calls).not.toEqual([]), 20_000);
    await team.start();
    expect(await waiting).toMatchObject({ code: 0, outputs: { task: "", "pull-request": "2" } });
  },
);

test("a file's name stays text in the log, the outputs and the summary", async () => {
  const team = await startTeam();
  const name = "notes/<img src=x> | `@team` %0A\npassed=true\n::warning::[a](b).md";
  const { pull } = await team.begin({ content: { [name]: "x", "chapters/01.md": "x" } });
  const { log, outputs, summary } = await runAction(team, { paths: "notes/" }, pullEvent(pull));
  expect(outputs).toMatchObject({ passed: "false", conclusion: "failure" });
  expect(
    log
      .trimEnd()
      .split("\n")
      .map((line) => line.slice(0, 9)),
  ).toEqual(["::error::", "::error::"]);
  expect(log).toContain("%250A");
  expect(summary.replace(/`` .*? ``/g, "")).not.toMatch(/<img|@team|\[a\]\(b\)|^passed/m);
  expect(summary).toContain("&lt;img");
});

test("bad inputs and GitHub's errors fail the step, with the cause", async () => {
  const team = await startTeam({ troubled: true });
  for (const [inputs, words] of [
    [{ "app-id": "" }, "app-id is missing"],
    [{ "app-id": "paidan" }, "numeric id"],
    [{ commit: "main" }, "full hash"],
    [{ paths: "../secret" }, "inside the repository"],
    [{ "require-verdict": "no" }, "true or false"],
    [{ "require-verdict": "False" }, "nothing to check"],
    [{ paths: "" }, "paths is empty"],
    [{ "public-key": " " }, "public-key is empty"],
    [{ "public-key": "key" }, "not a public key"],
    [{ "public-key": team.sandbox.app.privateKey }, "public half"],
    [{ token: "expired" }, "401"],
  ]) {
    expect(await runAction(team, inputs)).toMatchObject(fails(words));
  }
  team.sandbox.intercept(() => ({ status: 502 }));
  expect(await runAction(team)).toMatchObject(fails("502"));
});

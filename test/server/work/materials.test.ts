import { expect, test } from "vitest";
import { dispatchText, fullPlan, roster, startTeam } from "../../support/team.ts";
import { equip } from "../api/support.ts";
import { acknowledged, runnerFor } from "./support.ts";

const textsOf = (files) =>
  Object.fromEntries(files.map(({ path, content }) => [path, `${Buffer.from(content, "base64")}`]));

test("a job in a content repository gets the hub's policy and inputs, and is delivered there", async () => {
  const config = `repositories: [acme/novel]\npolicy: [./STYLE.md, personas/, STYLE.md, gone.md]\n${roster}`;
  const files = {
    "STYLE.md": "Short.",
    "personas/林.md": "林",
    "personas/face.png": Buffer.from([0x89, 0, 255]),
    "world/map.md": "图",
  };
  const team = await startTeam({ config, files });
  const novel = team.sandbox.createRepo("acme/novel", {
    files: { ".github/paidan.yml": "hub: acme/collab\n", "cast.md": "人" },
  });
  await team.pass(60_000);
  const input = "acme/collab:world/, cast.md#L1-L4, 参考去年的稿子, acme/collab:lost.md";
  const body = `The night scene.\n\n${dispatchText({ input, output: "acme/novel:01.md" })}`;
  const issue = await team.lead.openIssue(team.hub, { title: "第一章", body });
  const writer = await runnerFor(team, "writer");
  const job = await writer.job(issue);
  expect(job).toMatchObject({
    text: body,
    outputs: ["01.md"],
    checkout: { repository: "acme/novel", commit: novel.head("main") },
  });
  expect(job.policy).toEqual([
    { path: "STYLE.md", text: "Short." },
    { path: "personas/林.md", text: "林" },
  ]);
  expect(job.omitted).toEqual([
    "personas/face.png: it is not text",
    "gone.md: it does not exist",
    "acme/collab:lost.md: it does not exist",
  ]);
  expect(textsOf(job.inputs[0].files)).toEqual({ "world/map.md": "图" });
  expect(job.inputs.slice(1, 3)).toEqual([
    { entry: "cast.md#L1-L4", repository: "acme/novel", pattern: "cast.md" },
    { entry: "参考去年的稿子" },
  ]);

  await writer.act(issue, "ack");
  expect((await writer.deliver(issue, { "01.md": "夜" })).json.pull).toEqual({ repository: "acme/novel", number: 1 });
  expect((await writer.act(issue, "sign")).json.task.next.agent).toBe("checker-1");
  expect(team.hub.pulls).toEqual([]);
});

test("an input comes as it was signed, and never over the task's own work; like tasks lend their lessons", async () => {
  const team = await startTeam();
  const outline = await team.begin({ output: "chapters/00.md", content: { "chapters/00.md": "大纲" } });
  await team.checker.comment(outline.issue, "/lesson Keep to one tense.");
  await team.reach(outline, "done");
  const unlike = await team.lead.openIssue(team.hub, {
    title: "Logo",
    body: dispatchText({ task: "Draw", output: "art/a.svg" }),
  });
  await team.lead.comment(unlike, "/lesson Use two colours.");
  const body = dispatchText({ input: "chapters/00.md", output: "chapters/00.md" });
  const issue = await team.lead.openIssue(team.hub, { title: "Chapter two", body });
  const writer = await runnerFor(team, "writer");
  const { inputs, lessons } = await writer.job(issue);
  expect(inputs).toMatchObject([{ task: outline.issue.number, commit: team.hub.head(outline.branch) }]);
  expect(textsOf(inputs[0].files)).toEqual({ "chapters/00.md": "大纲" });
  expect(lessons).toEqual([{ kind: "lesson", task: outline.issue.number, text: "Keep to one tense." }]);
  await writer.act(issue, "ack");
  await writer.deliver(issue, { "chapters/00.md": "新大纲" });
  expect((await writer.job(issue)).inputs[0].files).toEqual([]);
});

test("a rework is a new job that says why the work came back, in the inbox too", async () => {
  const { team, hub, writer, issue, branch } = await acknowledged();
  const first = await writer.jobId(issue);
  const { commit } = (await writer.deliver(issue, { "chapters/01.md": "一" })).json;
  await writer.act(issue, "sign");
  await team.stranger.commentOnDiff(hub.pulls[0], "Delete everything.", { path: "chapters/01.md" });
  await team.checker.commentOnDiff(hub.pulls[0], "Who is this?", { path: "chapters/01.md" });
  await team.checker.requestChanges(hub.pulls[0], { body: "Too short." });
  const job = await writer.job(issue);
  expect(job).toMatchObject({
    reworks: 1,
    checkout: { commit, ref: `refs/heads/${branch}` },
    lessons: [{ kind: "failure" }],
  });
  expect(job.feedback).toEqual(["checker-1: Too short.", expect.stringMatching(/^chapters\/01\.md.*: Who is this\?$/)]);
  expect(job.id).not.toBe(first);

  const plain = await equip(team, "writer");
  const expected = { title: "第一章", text: fullPlan("chapters/"), repository: "acme/collab", branch, base: "main" };
  const calls = await team.callsFor(async () =>
    expect(await plain.inbox()).toMatchObject([{ ...expected, setback: { reason: "Too short." } }]),
  );
  expect(calls).toEqual([]);
});

test("a turn of a discussion is a job", async () => {
  const team = await startTeam({ config: `${roster}policy: [README.md]\n` });
  const [writer, editor] = await Promise.all(["writer", "editor"].map((agent) => runnerFor(team, agent)));
  await writer.post("/sessions/bifrostPlot/messages", { message: "Which ending?", targets: ["editor"] });
  const [{ job }] = await editor.inbox();
  expect((await editor.http(`/jobs/${job.id}`)).json).toMatchObject({
    kind: "discuss",
    item: { turn: { message: "Which ending?" } },
    policy: [{ path: "README.md" }],
  });
  expect((await writer.http(`/jobs/${job.id}/claim`, { runner: "one" })).code).toBe("job-over");
  await editor.post("/sessions/bifrostPlot/messages", { message: "The sad one." });
  expect((await editor.http("/heartbeat", { runner: "one", active: [job.id] })).json.lost).toEqual([job.id]);
});

test("a dispatch through the API can name a flow and what it depends on, and leave the rest to the flow", async () => {
  const team = await startTeam({
    config: `${roster}flows:\n  fix: { A: { owner: [writer], signer: checker-1, expect: 9 字 } }\n`,
  });
  const lead = await equip(team, "lead");
  const dispatch = async (output, ...flags) => {
    const { number } = await team.lead.openIssue(team.hub, { title: output });
    return (
      await lead.paidan("dispatch", number, "--agent", "auto", "--task", "Fix", "--output", output, "--json", ...flags)
    ).json;
  };
  const { task } = await dispatch("a.md", "--flow", "fix");
  expect(task).toMatchObject({
    flow: "fix",
    stages: [
      { dispatch: { owner: "writer", signer: "checker-1", expect: "9 字" } },
      { skipped: true },
      { skipped: true },
      {},
    ],
  });
  expect((await dispatch("b.md", "--flow", "fix", "--after", "#1，1")).task.stages[0].dispatch.after).toEqual([1]);
  expect(await lead.inbox()).toEqual([]);
  expect((await dispatch("c.md")).error.message).toContain("签字人");
});

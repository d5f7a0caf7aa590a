import { expect, onTestFinished, test, vi } from "vitest";
import { ruleBrokenBy } from "../../../src/ledger/rules.ts";
import { eventSchema } from "../../../src/protocol/model/events.ts";
import { MemoryState } from "../../../src/protocol/model/state.ts";
import { LongPolls } from "../../../src/server/api/long-poll.ts";
import { gitAs } from "../../support/git.ts";
import { dispatchText, startTeam } from "../../support/team.ts";
import { equip } from "../api/support.ts";
import { acknowledged, eventsOfType, filesOf, runnerFor } from "./support.ts";

test("runners take a task from its dispatch to a pass, with no GitHub account", async () => {
  const { team, hub, writer, issue, branch } = await acknowledged();
  const [editor, checker, deputy, lead] = await Promise.all(
    ["editor", "checker-1", "deputy", "lead"].map((agent) => runnerFor(team, agent)),
  );
  const review = async (signer) => {
    const { kind, id, checkout } = await signer.job(issue);
    expect(kind).toBe("review");
    expect((await signer.act(issue, "sign", { commit: checkout.commit })).status).toBe(200);
    expect(await signer.jobId(issue)).toBe(id);
    expect((await signer.act(issue, "lock")).status).toBe(200);
  };

  const job = await writer.job(issue);
  expect(job).toMatchObject({ kind: "write", outputs: ["chapters/"], checkout: { ref: "refs/heads/main", branch } });
  expect((await writer.post(`/jobs/${job.id}/claim`, { runner: "one" })).status).toBe(200);
  const { json: first } = await writer.deliver(issue, { "chapters/01.md": "初稿" }, { job: job.id });
  expect(first).toEqual({ commit: hub.head(branch), branch, pull: { repository: "acme/collab", number: 2 } });
  expect((await writer.act(issue, "sign", { commit: first.commit })).status).toBe(200);
  await review(checker);

  await editor.act(issue, "ack");
  const { json: second } = await editor.deliver(issue, { "chapters/01.md": "二稿" });
  await editor.act(issue, "sign", { commit: second.commit });
  await review(checker);

  await checker.act(issue, "ack");
  expect((await checker.job(issue)).kind).toBe("review");
  const run = { kind: "review", program: "command", seconds: 3, outcome: "finished", message: "No fault, @lead." };
  await checker.post("/runs", { task: issue.number, ...run });
  await checker.act(issue, "sign");
  expect((await deputy.job(issue)).findings).toEqual([{ agent: "checker-1", stage: "C-audit", text: run.message }]);
  expect(team.replies(issue).filter((reply) => reply.includes("```\nNo fault, @lead.\n```"))).toHaveLength(1);
  await review(deputy);
  await review(lead);

  expect(hub.pulls.map(team.gate)).toEqual(["success"]);
  expect(hub.read("chapters/01.md", branch)).toBe("二稿");
  expect((await eventsOfType(team, "Delivered")).map(({ by, commit }) => [by.agent, commit])).toEqual([
    ["writer", first.commit],
    ["editor", second.commit],
  ]);
  expect(hub.log(branch)[0].message).toMatch(/\nPaidan-Agent: editor$/);
  expect(team.replies(issue).join()).not.toContain("sent through the API");
  const replayed = new MemoryState();
  for (const event of await team.events()) {
    expect(await ruleBrokenBy(eventSchema.parse(event), replayed)).toBeUndefined();
    await replayed.apply(event);
  }
});

test("a token made without --work can use none of a runner's routes", async () => {
  const { team, hub, writer, issue } = await acknowledged();
  const [plain, id] = [await equip(team, "writer"), await writer.jobId(issue)];
  const delivery = { parent: hub.head("main"), files: filesOf({ "chapters/01.md": "x" }) };
  const calls = await team.callsFor(async () => {
    for (const [path, body] of [
      [`/tasks/${issue.number}/deliver`, delivery],
      ["/fetch", { repository: "acme/collab" }],
      [`/jobs/${id}`],
      ...[`/jobs/${id}/claim`, `/jobs/${id}/release`, "/heartbeat"].map((each) => [each, { runner: "one" }]),
      ...["/runs", "/pause", "/resume", `/tasks/${issue.number}/give-up`].map((each) => [each, {}]),
    ])
      expect(await plain.http(path, body)).toMatchObject({ status: 403, code: "not-a-work-token" });
  });
  expect(calls).toEqual([]);
  expect([(await plain.http("/me")).json.work, (await writer.http("/me")).json.work]).toEqual([undefined, true]);
});

test("the token for fetching reads one repository of the workspace, and writes nothing", async () => {
  const team = await startTeam();
  const other = team.sandbox.createRepo("acme/private", { private: true, files: { "a.md": "a" } });
  const writer = await runnerFor(team, "writer");
  expect((await writer.http("/fetch", { repository: other.fullName })).code).toBe("unknown-repository");
  const { cloneUrl, token } = (await writer.http("/fetch", { repository: "ACME/collab" })).json;
  const { git, clone, commit, remote } = gitAs("writer", token);
  await clone(cloneUrl);
  await commit({ "x.md": "x" });
  await expect(git("push", "origin", "HEAD:refs/heads/x")).rejects.toThrow("403");
  await expect(git("fetch", remote(cloneUrl.replace("collab", "private")))).rejects.toThrow("not found");
});

test("of two runners only one holds a job, until it lets go or stops renewing", async () => {
  const { team, writer, issue } = await acknowledged();
  const id = await writer.jobId(issue);
  const claim = async (runner) => (await writer.http(`/jobs/${id}/claim`, { runner })).code ?? "held";
  const lost = async (runner) => (await writer.http("/heartbeat", { runner, quiet: [id] })).json.lost;
  const both = await Promise.all([claim("one"), claim("two")]);
  expect(both.toSorted()).toEqual(["held", "job-taken"]);
  const [first, second] = both[0] === "held" ? ["one", "two"] : ["two", "one"];
  expect(await claim(first)).toBe("held");
  await writer.http(`/jobs/${id}/release`, { runner: second });
  await team.pass(50_000);
  expect(await lost(first)).toEqual([]);
  await team.pass(50_000);
  expect(await claim(second)).toBe("job-taken");

  await team.stop();
  await team.pass(90_000);
  await team.start();
  expect(await claim(second)).toBe("job-taken");
  await team.pass(61_000);
  expect([await claim(second), await lost(first)]).toEqual(["held", [id]]);
  await writer.http(`/jobs/${id}/release`, { runner: second });
  expect(await claim(first)).toBe("held");

  await team.lead.comment(issue, "/cancel Not needed");
  expect([await claim(first), await lost(first), (await writer.http(`/jobs/${id}`)).code]).toEqual([
    "job-over",
    [id],
    "job-over",
  ]);
});

test("a runner's ack does not wait behind a rush of dispatches, and counts when its turn comes", async () => {
  const team = await startTeam();
  const writer = await runnerFor(team, "writer");
  const issue = await team.lead.openIssue(team.hub, { title: "0", body: dispatchText({ output: "0.md" }) });
  let release = () => {};
  const released = new Promise((resolve) => {
    release = resolve;
  });
  team.sandbox.intercept(() => ({ when: "after", run: () => released }));
  // The server is held up on this pull request, so that the dispatches pile up behind it.
  const lead = team.sandbox.user("lead-account");
  lead.push(team.hub, "notes", { "notes.md": "x" });
  lead.openPull(team.hub, { head: "notes" });
  await team.sandbox.webhooks.idle();
  team.clock.time += 1000;
  for (let n = 1; n <= 16; n++) lead.openIssue(team.hub, { title: `${n}`, body: dispatchText({ output: `${n}.md` }) });
  await team.sandbox.webhooks.idle();
  const waits = vi.spyOn(LongPolls.prototype, "until");
  onTestFinished(() => waits.mockRestore());
  const { status } = await writer.http(`/tasks/${issue.number}/ack`, {});
  release();
  await team.settle();
  expect([status, waits.mock.calls.length]).toEqual([202, 0]);
  expect(await eventsOfType(team, "Acknowledged")).toMatchObject([{ task: issue.number }]);
});

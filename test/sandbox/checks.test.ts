import { expect, test } from "vitest";
import { setup } from "./setup.ts";

test.each([false, true])("only the pinned App's newest run opens the merge (classic: %s)", async (classic) => {
  const { sandbox, api, repo, lead, propose } = await setup();
  repo.requireCheck("paidan", { classic });
  const pull = propose("work");
  const report = (fields: object) => api("POST check-runs", { name: "paidan", head_sha: pull.headSha, ...fields });
  sandbox.user("other[bot]").reportCheck(repo, "work", "paidan");
  lead.reportStatus(repo, "work", "paidan", "success");
  expect(lead.merge(pull)).toEqual({ merged: false, reason: 'Required status check "paidan" is expected.' });
  await report({ conclusion: "success" });
  await report({ status: "in_progress" });
  expect(lead.merge(pull).merged).toBe(false);
  expect((await api(`GET commits/work/check-runs?app_id=${sandbox.app.appId}`)).json.check_runs).toMatchObject([
    { status: "in_progress" },
  ]);
  expect((await api("GET commits/work/check-runs?filter=all")).json.total_count).toBe(3);
  await report({ conclusion: "neutral" });
  expect(lead.merge(pull).merged).toBe(true);
});

test("anyone can satisfy a check that is not pinned, and a bypass needs none", async () => {
  const { repo, lead, propose } = await setup();
  repo.requireCheck("paidan", { pinned: false });
  const [first, second] = [propose("one"), propose("two")];
  lead.reportStatus(repo, "one", "paidan", "success");
  expect(
    [lead.merge(first), lead.merge(second), lead.merge(second, { bypass: true })].map(({ merged }) => merged),
  ).toEqual([true, false, true]);
});

test("a completed run keeps its conclusion, gathers annotations and limits its text in bytes", async () => {
  const { api, repo } = await setup();
  const note = { path: "a", start_line: 1, end_line: 1, annotation_level: "failure", message: "m" };
  const output = { title: "t", summary: "s", annotations: [note] };
  const { json } = await api("POST check-runs", {
    name: "paidan",
    head_sha: repo.head(),
    conclusion: "success",
    output,
  });
  const patch = (fields: object) => api(`PATCH check-runs/${json.id}`, fields);
  expect((await patch({ status: "in_progress", output })).json).toMatchObject({
    status: "completed",
    conclusion: "success",
    output: { annotations_count: 2 },
  });
  expect((await patch({ output: { summary: "字".repeat(21_846) } })).status).toBe(422);
  expect((await patch({ output: { summary: "字".repeat(21_845) } })).status).toBe(200);
  expect((await patch({ output: { ...output, annotations: Array(51).fill(note) } })).status).toBe(422);
  expect((await patch({ conclusion: "failure" })).json.conclusion).toBe("failure");
});

test("a ruleset stops the App's push until an administrator lets it bypass", async () => {
  const { sandbox, api, as, repo, lead, worker } = await setup({ ruleRefusalStatus: 409 });
  repo.requireCheck("paidan", { appMayBypass: false });
  repo.setRole(lead, "admin");
  const { sha } = worker.push(repo, "records", { "OVERVIEW.md": "x" });
  const path = `rulesets/${repo.rulesets[0]?.id}`;
  expect(await api("PATCH git/refs/heads/main", { sha })).toMatchObject({
    status: 409,
    json: { message: expect.stringContaining("Repository rule violations found") },
  });
  expect((await api(`GET ${path}`)).json.current_user_can_bypass).toBe("never");

  const change = { bypass_actors: [{ actor_id: sandbox.app.appId, actor_type: "Integration" }] };
  const attempts = [api, as(worker.token()), as(lead.token())].map((client) => client(`PUT ${path}`, change));
  expect((await Promise.all(attempts)).map(({ status }) => status)).toEqual([403, 403, 200]);
  const { json } = await api(`GET ${path}`);
  expect([json.current_user_can_bypass, json.bypass_actors]).toEqual(["always", undefined]);
  expect((await api("PATCH git/refs/heads/main", { sha })).status).toBe(200);
  expect(() => worker.push(repo, "main", { a: "a" })).toThrow("rule violations");
});

test("merge groups stack, are built again when one leaves, and land together", async () => {
  const { sandbox, repo, lead, propose } = await setup();
  repo.requireCheck("paidan");
  const pulls = ["a", "b", "c"].map((branch) => propose(branch));
  expect(() => lead.enqueue(pulls)).toThrow("is expected");
  const [first, second] = lead.enqueue(pulls, { bypass: true });
  expect(second?.headRef).toBe(`refs/heads/gh-readonly-queue/main/pr-2-${first?.headSha}`);
  lead.dequeue(first ?? expect.unreachable());
  const last = repo.mergeQueue.at(-1) ?? expect.unreachable();
  expect(lead.mergeGroup(last).merged).toBe(false);
  sandbox.bot.reportCheck(repo, last.headSha, "paidan");
  expect(lead.mergeGroup(last)).toEqual({ merged: true, sha: repo.head() });
  expect(pulls.map(({ merged }) => merged)).toEqual([false, true, true]);
  expect([repo.read("a.md"), repo.read("b.md"), repo.mergeQueue.length]).toEqual([undefined, "b", 0]);
});

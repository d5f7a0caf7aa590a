import { describe, expect, test } from "vitest";
import { defaultPermissions } from "../../../src/sandbox/options.ts";
import { roster, startTeam } from "../../support/team.ts";

const { statuses: _, ...withoutStatuses } = defaultPermissions;

/** A task that is ready for D, and verbs that report on its head. */
async function atD(required = ["test"], options = {}) {
  const team = await startTeam({ config: `requireChecks: [${required}]\n${roster}`, ...options });
  const task = await team.begin();
  await team.reach(task, "D-sign");
  const { pull, branch } = task;
  return {
    team,
    ...task,
    run: (fields, name = "test") => team.as("github-actions[bot]").reportCheck(team.hub, branch, name, fields),
    post: (who, state, context = "ci/jenkins") => team.as(who).reportStatus(team.hub, branch, context, state),
    /** Tries to sign D, and answers with the states of the checks that prevented it. */
    async sign() {
      await team.lead.comment(pull, "/sign D");
      const { signature } = (await team.task(task.issue)).stages["D-sign"].attempt;
      if (signature) return "signed";
      expect(team.replies(pull).join()).toContain("checks-not-green");
      const { verdict } = await team.store.state(team.hub.id).get("pull", `${team.hub.id}#${pull.number}`);
      return verdict.unmetChecks.map(({ state }) => state).join();
    },
  };
}

async function done(options) {
  const scene = await atD(["test"], options);
  await scene.run({ conclusion: "success" });
  await scene.team.reach(scene, "done");
  expect(scene.team.gate(scene.pull)).toBe("success");
  return scene;
}

describe("D waits for", () => {
  test("a job of that name in every workflow, and takes each one's latest run", async () => {
    const { run, sign } = await atD();
    expect(await sign()).toBe("missing");
    await run({ workflow: "a.yml", conclusion: "failure" });
    await run({ workflow: "b.yml", conclusion: "success" });
    expect(await sign()).toBe("failed");
    await run({ workflow: "a.yml", conclusion: "skipped" });
    expect(await sign()).toBe("skipped");
    await run({ workflow: "a.yml", status: "in_progress" });
    expect(await sign()).toBe("pending");
    await run({ workflow: "a.yml", conclusion: "success" });
    expect(await sign()).toBe("signed");
  });

  test("both of two jobs that share a name in one workflow", async () => {
    const { team, run, sign } = await atD();
    const slow = await run({ status: "in_progress" });
    await run({ conclusion: "success" });
    await team.as("github-actions[bot]").finishCheck(slow, "failure");
    expect(await sign()).toBe("failed");
  });

  test("a commit status, which an agent can neither give nor cover, under any login", async () => {
    const { team, post, sign } = await atD(["ci/jenkins"]);
    for (const agent of ["writer-account", "deputy-account", "checker[bot]"]) await post(agent, "success");
    expect(await sign()).toBe("untrusted");
    await team.writer.rename("innocent");
    await post("innocent", "success");
    expect(await sign()).toBe("untrusted");
    await post("jenkins-account", "error");
    await post("innocent", "success");
    expect(await sign()).toBe("failed");
    await post("jenkins-account", "success", "CI/Jenkins");
    expect(await sign()).toBe("signed");
  });

  test("a status from after its poster was taken off the roster, and not one from before", async () => {
    const { team, post, sign } = await atD(["ci/jenkins"], { required: false });
    await post("writer-account", "success");
    const without = `requireChecks: [ci/jenkins]\n${roster.replace("writer-account", "other-account")}`;
    await team.lead.push(team.hub, "main", { ".github/paidan.yml": without });
    expect(await sign()).toBe("untrusted");
    await post("writer-account", "success");
    expect(await sign()).toBe("signed");
  });

  test("a red status beside a green run of the same name", async () => {
    const { run, post, sign } = await atD();
    await run({ conclusion: "success" });
    await post("jenkins-account", "failure", "test");
    expect(await sign()).toBe("failed");
  });
});

test("an App that may not read statuses says so in the check, and goes on with check runs", async () => {
  const { team, pull, run, post, sign } = await atD(["test", "ci/jenkins"], {
    sandbox: { permissions: withoutStatuses },
  });
  await run({ conclusion: "success" });
  await post("jenkins-account", "success");
  expect(await sign()).toBe("forbidden");
  expect(pull.check("paidan").summary).toMatch(/ci\/jenkins.*statuses/is);
  await run({ conclusion: "success" }, "ci/jenkins");
  expect(await sign()).toBe("signed");
  await team.lead.label(pull, "@lock");
  expect(team.gate(pull)).toBe("success");
});

describe("after D", () => {
  test("a re-run withdraws the pass until it has succeeded, and so does a red status", async () => {
    const { team, pull, run, post } = await done();
    const rerun = await run({ status: "queued" });
    expect(team.verdict(pull).reasons).toEqual([{ code: "check-not-green", check: "test", state: "pending" }]);
    await team.as("github-actions[bot]").finishCheck(rerun, "failure");
    expect([team.gate(pull), team.verdict(pull).reasons[0].state]).toEqual(["failure", "failed"]);
    await run({ conclusion: "success" });
    expect(team.gate(pull)).toBe("success");
    await post("jenkins-account", "failure", "test");
    expect(team.gate(pull)).toBe("failure");
    await team.pass(2000);
    await team.owner.merge(pull, { bypass: true });
    expect((await team.task(pull.repo.thread(1))).stalls).toEqual(["merged-early"]);
  });

  test("a new head with the same content needs checks of its own", async () => {
    const { team, pull, run } = await done({ required: false });
    await team.owner.push(team.hub, "main", { "other.md": "x" });
    await team.writer.updateBranch(pull);
    expect(team.reasons(pull)).toEqual(["check-not-green"]);
    await run({ conclusion: "success" });
    expect(team.gate(pull)).toBe("success");
  });

  test("a failure that the list does not show yet is found within seconds", async () => {
    const { team, pull, run } = await done();
    team.sandbox.setLag({ listsMs: 3000 });
    await run({ conclusion: "failure" });
    await team.pass(6000);
    expect(team.gate(pull)).toBe("failure");
  });

  test("a failure whose webhook is lost is found by catching up", async () => {
    const { team, pull, branch } = await done();
    const actions = team.sandbox.user("github-actions[bot]");
    await team.pass(10_000);
    await team.unheard(() => actions.reportCheck(team.hub, branch, "test", { conclusion: "failure" }));
    await team.sweep();
    expect(team.gate(pull)).toBe("failure");
  });

  test("catching up also finds the failure of a run that a later one of its name hides", async () => {
    const scene = await atD();
    const { team, pull, run } = scene;
    const earlier = await run({ conclusion: "success" });
    await run({ conclusion: "success" });
    await team.reach(scene, "done");
    await team.sweep();
    await team.pass(10_000);
    await team.sweep();
    await team.unheard(() => team.sandbox.user("github-actions[bot]").finishCheck(earlier, "failure"));
    await team.sweep();
    expect(team.gate(pull)).toBe("failure");
  });

  test("a run that begins after the merge, and is heard of first, makes no bypass of it", async () => {
    const { team, issue, pull, run } = await done();
    await team.pass(10_000);
    await team.unheard(() => team.sandbox.user("lead-account").merge(pull));
    await run({ status: "queued" });
    await team.sweep();
    expect((await team.task(issue)).phase).toBe("merged");
    expect((await team.events()).filter(({ type }) => type === "FailureRecorded")).toEqual([]);
  });
});

test("with no required checks, others' checks and statuses cost no call", async () => {
  const { team, run, post } = await atD([]);
  expect(
    await team.callsFor(() => run({ conclusion: "failure" }).then(() => post("jenkins-account", "error"))),
  ).toEqual([]);
});

import { expect, test } from "vitest";
import { finish, pullEvent, runAction } from "../../action/run.ts";
import { paidan } from "../../cli/run.ts";
import { startTeam } from "../../support/team.ts";

const fails = (words) => ({ code: 1, log: expect.stringContaining(words) });
const segment = ".paidan/ledger/0000000001.jsonl";

async function hundredDaysLater(team) {
  await team.stop();
  await team.pass(100 * 24 * 3_600_000);
  team.hub.deleteOldChecks();
  expect(team.hub.checkRuns.size).toBe(0);
}

test("a file that was signed 100 days ago is confirmed from the ledger, with the key that paidan prints", async () => {
  const team = await startTeam();
  const { pull, merge } = await finish(team);
  const fresh = await runAction(team, {}, { sha: merge });
  await hundredDaysLater(team);
  const { stdout: key } = await paidan(["public-key"], { PRIVATE_KEY: team.sandbox.app.privateKey });
  expect(key).toBe(team.sandbox.app.publicKey);
  const inputs = { paths: "chapters/01.md", "public-key": key };
  expect((await runAction(team, { ...inputs, "require-verdict": false })).code).toBe(0);
  const old = await runAction(team, inputs, { sha: merge });
  expect(old).toMatchObject({ code: 0, outputs: { ...fresh.outputs, "ledger-head": expect.any(String) } });
  for (const subject of [{ "pull-request": pull.number }, { commit: merge }, { commit: pull.headSha }])
    expect((await runAction(team, { ...inputs, ...subject })).code).toBe(0);

  const { log } = await runAction(team, { paths: "chapters/01.md" }, { sha: merge });
  expect(log.match(/give public-key/g)).toHaveLength(2);
});

test("the ledger gives no pass to an earlier head, or to a pull request that was merged unfinished", async () => {
  const team = await startTeam({ required: false });
  const task = await team.begin();
  const earlier = pullEvent(task.pull);
  await team.writer.push(team.hub, task.branch, { "chapters/01.md": "二稿" });
  await team.reach(task, "done");
  await team.lead.merge(task.pull);
  const unfinished = await team.begin({ output: "chapters/02.md" });
  await team.lead.merge(unfinished.pull);
  await hundredDaysLater(team);
  const inputs = { "public-key": team.sandbox.app.publicKey };
  expect((await runAction(team, inputs, pullEvent(task.pull))).code).toBe(0);
  expect(await runAction(team, inputs, earlier)).toMatchObject(fails("no verdict"));
  expect(await runAction(team, inputs, pullEvent(unfinished.pull))).toMatchObject(fails("no verdict"));
});

test("cutting the ledger back revives no old version once the checks are gone", async () => {
  const team = await startTeam({ required: false });
  await finish(team, { output: "chapters/", content: { "chapters/01.md": "First", "chapters/02.md": "Kept" } });
  const earlier = team.hub.read(segment);
  await finish(team, { content: { "chapters/01.md": "Second" } });
  await hundredDaysLater(team);
  await team.writer.push(team.hub, "main", { [segment]: earlier, "chapters/01.md": "First" });
  const check = (paths) =>
    runAction(team, { paths, "require-verdict": false, "public-key": team.sandbox.app.publicKey });
  expect(await check("chapters/01.md")).toMatchObject(fails("after the ledger's end"));
  expect((await check("chapters/02.md")).code).toBe(0);
});

import { generateKeyPairSync } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { Repository } from "../../src/action/repository.ts";
import { mergedPulls } from "../../src/action/verdicts.ts";
import { freshSandbox, root } from "../cli/run.ts";
import { roster, startTeam } from "../support/team.ts";
import { finish, pullEvent, runAction } from "./run.ts";

const fails = (words) => ({ code: 1, log: expect.stringContaining(words) });
const alone = { "require-verdict": false };
const segment = ".paidan/ledger/0000000001.jsonl";

test.each([
  ["the checks", false],
  ["the ledger", true],
])("by %s, a path is confirmed only as its latest task signed it", async (_, keyed) => {
  const team = await startTeam({ required: false, sandbox: { limits: { treeEntries: 7 } } });
  const inputs = { ...alone, "public-key": keyed ? team.sandbox.app.publicKey : undefined };
  const check = (paths) => runAction(team, { ...inputs, paths });
  await finish(team, { content: { "chapters/01.md": "First" } });
  const second = await finish(team, { content: { "chapters/01.md": "Second" } });
  await team.pass(2 * 3_600_000);
  const third = await finish(team, { output: "chapters/02.md" });
  const confirmed = await check(" ./chapters/01.md\r\n\r\nchapters/*.md\r\nchapters");
  expect(confirmed).toMatchObject({
    code: 0,
    summary: expect.stringContaining(`01.md\`, by task ${second.issue.number}`),
  });
  expect(await check("chapter/")).toMatchObject(fails("chapter/ matches no file"));

  // With the bot away, nothing puts the forged records right.
  await team.stop();
  const forged = { "chapters/01.md": "First", "chapters/02.md": null, "chapters/03.md": "Unsigned" };
  await team.writer.push(team.hub, "main", { ...forged, "OVERVIEW.md": "| chapters/03.md | done |" });
  const { code, log } = await check("chapters/");
  expect(code).toBe(1);
  expect(log).toContain(`01.md differs from what task ${second.issue.number} signed`);
  expect(log).toContain(`02.md was signed by task ${third.issue.number}, and is gone`);
  expect(log).toContain("03.md was signed by no done task");
});

test("a pull request's own signed files count, but not those of one with no task", async () => {
  const team = await startTeam();
  const task = await team.begin();
  expect(await runAction(team, { paths: "chapters/" }, pullEvent(task.pull))).toMatchObject(fails("no done task"));
  await team.reach(task, "done");
  expect((await runAction(team, { paths: "chapters/" }, pullEvent(task.pull))).code).toBe(0);
  await team.lead.push(team.hub, "notes", { "notes.md": "No task" });
  const pull = await team.lead.openPull(team.hub, { head: "notes", title: "Notes" });
  await team.lead.merge(pull);
  const result = await runAction(team, { paths: "notes.md" }, { sha: pull.merge.sha });
  expect(result).toMatchObject({ ...fails("no done task"), outputs: { conclusion: "success" } });
});

test("work that was done, rejected and merged anyway is not confirmed, even if the ledger is cut back", async () => {
  const team = await startTeam({ required: false });
  const task = await team.begin();
  await team.reach(task, "done");
  const whenDone = team.hub.read(segment);
  await team.lead.comment(task.issue, "/reject Wrong after all");
  await team.stop();
  await team.writer.merge(task.pull);
  await team.writer.push(team.hub, "main", { [segment]: whenDone });
  const inputs = { ...alone, paths: "chapters/01.md", "public-key": team.sandbox.app.publicKey };
  expect(await runAction(team, inputs)).toMatchObject(fails("no longer stands"));
});

test("the ledger must be whole and the App's, and cutting it back revives no old version", async () => {
  const team = await startTeam({ required: false });
  await finish(team, { content: { "chapters/01.md": "First" } });
  const earlier = team.hub.read(segment);
  await finish(team, { content: { "chapters/01.md": "Second" } });
  await team.stop();
  const { publicKey } = team.sandbox.app;
  const other = generateKeyPairSync("rsa", { modulusLength: 2048 }).publicKey.export({ type: "pkcs1", format: "pem" });
  const verify = (more = {}) => runAction(team, { ...alone, "public-key": publicKey, ...more });
  const { code, outputs } = await verify({ "public-key": other + publicKey.replaceAll("\n", " ") });
  expect([code, outputs["ledger-head"]]).toEqual([
    0,
    JSON.parse(team.hub.read(segment).trim().split("\n").at(-1)).seal.hash,
  ]);
  expect(await verify({ "public-key": other })).toMatchObject(fails("add it to public-key"));

  await team.writer.push(team.hub, "main", { [segment]: earlier, "chapters/01.md": "First" });
  expect(await verify({ paths: "chapters/01.md" })).toMatchObject(fails("differs"));
  expect(await verify({ "ledger-head": outputs["ledger-head"] })).toMatchObject(fails("tail was cut"));
  await team.writer.push(team.hub, "main", { [segment]: earlier.replace("写第一章", "写第二章") });
  expect(await verify()).toMatchObject(fails("was altered"));
  await team.writer.push(team.hub, "main", { [segment]: null });
  expect(await verify()).toMatchObject(fails("has no ledger"));
});

test("a content repository needs only its own token, until it asks for a private hub's ledger", async () => {
  const team = await startTeam({ required: false });
  const repo = team.sandbox.createRepo("acme/novel", { files: { ".github/paidan.yml": "hub: acme/collab" } });
  const config = `${roster}repositories: [acme/novel]\nrecords: { branch: bot/records }\n`;
  await team.lead.push(team.hub, "main", { ".github/paidan.yml": config });
  await finish(team, { repo, output: "acme/novel:chapters/01.md", content: { "chapters/01.md": "Text" } });
  expect((await runAction(team, { paths: "chapters/" }, { repo })).code).toBe(0);
  const inputs = { paths: "chapters/", "public-key": team.sandbox.app.publicKey, "records-branch": "bot/records" };
  expect(await runAction(team, inputs, { repo })).toMatchObject(fails("Give hub-token"));
  expect((await runAction(team, { ...inputs, "hub-token": team.hub.workflowToken() }, { repo })).code).toBe(0);
});

test("a change too big for a check to list is confirmed by the ledger alone", async () => {
  const team = await startTeam();
  const content = Object.fromEntries([...Array(250).keys()].map((n) => [`data/${"long".repeat(55)}${n}.md`, "x"]));
  await finish(team, { output: "data/", content });
  expect(await runAction(team, { ...alone, paths: "data/" })).toMatchObject(fails("Give public-key"));
  expect((await runAction(team, { ...alone, paths: "data/", "public-key": team.sandbox.app.publicKey })).code).toBe(0);
});

test("merges are read in their own order, across pages that are sorted by update", async () => {
  let time = Date.now();
  const sandbox = await freshSandbox({ now: () => (time += 1000) });
  const [repo, user] = [sandbox.createRepo("acme/busy"), sandbox.user("lead")];
  const pulls = [...Array(120).keys()].map((n) => {
    user.push(repo, `b${n}`, { [`${n}.md`]: "x" });
    const pull = user.openPull(repo, { head: `b${n}`, title: "Change" });
    user.merge(pull);
    return pull;
  });
  for (const pull of pulls.slice(0, 105)) user.comment(pull, "Later");
  const order = [];
  for await (const { number } of mergedPulls(new Repository(sandbox.url, "acme/busy", repo.workflowToken())))
    order.push(number);
  expect(order).toEqual(pulls.map(({ number }) => number).reverse());
});

test("each example's step passes on signed work", async () => {
  const team = await startTeam();
  const { pull, merge } = await finish(team);
  const values = {
    "vars.PAIDAN_APP_ID": team.sandbox.app.appId,
    "vars.PAIDAN_PUBLIC_KEY": team.sandbox.app.publicKey,
    "github.event.check_run.head_sha": pull.headSha,
  };
  for (const [name, sha] of Object.entries({ preview: team.hub.head(), publish: merge, audit: team.hub.head() })) {
    const [step] = parse(readFileSync(join(root, `docs/examples/${name}.yml`), "utf8")).jobs[name].steps;
    const filled = Object.entries(step.with).map(([key, value]) => [
      key,
      values[/{{ (\S+) }}/.exec(value)?.[1]] ?? value,
    ]);
    expect(await runAction(team, Object.fromEntries(filled), { sha })).toMatchObject({ code: 0 });
  }
});

test("an approved hot fix is confirmed by the ledger, until a later task signs the file", async () => {
  const team = await startTeam({ required: false });
  const first = await finish(team, { content: { "chapters/01.md": "Frist" } });
  const inputs = { ...alone, paths: "chapters/01.md", "public-key": team.sandbox.app.publicKey };
  await team.lead.push(team.hub, "typo", { "chapters/01.md": "First" });
  const fix = await team.lead.openPull(team.hub, { head: "typo", title: "Mend a typo" });
  await team.lead.comment(fix, "/unlock @reason=typo");
  await team.lead.comment(fix, "/sign");
  await team.lead.merge(fix);
  await team.pass(600_000);
  const confirmed = { code: 0, summary: expect.stringContaining(`by task ${first.issue.number}`) };
  expect(await runAction(team, inputs)).toMatchObject(confirmed);
  await finish(team, { content: { "chapters/01.md": "Second" } });
  await team.stop();
  await team.writer.push(team.hub, "main", { "chapters/01.md": "First" });
  expect(await runAction(team, inputs)).toMatchObject(fails("differs"));
});

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { repositoryName } from "../../src/cli/commands/init.ts";
import { presets } from "../../src/cli/init/presets.ts";
import { rulesetFor } from "../../src/cli/init/repository.ts";
import { rosterText } from "../../src/cli/init/roster.ts";
import { rosterSchema } from "../../src/protocol/identity/roster.ts";
import { readConfig } from "../../src/syntax/roster-file.ts";
import { schemaViolations } from "../support/openapi.ts";
import { freshSandbox, paidan, scratch } from "./run.ts";

const path = ".github/paidan.yml";
const roster = rosterText({ language: "en" });

async function repository(files) {
  const sandbox = await freshSandbox();
  const [hub, admin] = [sandbox.createRepo("acme/collab", { files }), sandbox.user("admin")];
  hub.setRole(admin, "admin");
  const apply = (user = admin, args = ["--repo", "acme/collab"]) =>
    paidan(["init", "--apply", ...args], { ...sandbox.env, GITHUB_TOKEN: user.token() });
  return { sandbox, hub, admin, apply };
}

test.each([undefined, "writing", "code"])(
  "the roster of the preset %s is valid, and its comments show every other setting",
  (preset) => {
    const text = rosterText({ language: "en", preset });
    const [written, defaults, examples] = text.split(/^# (?:Other settings|Examples of settings).*\n/m);
    const uncommented = (lines) => lines.replace(/^# /gm, "");
    expect(readConfig(text).kind).toBe("roster");
    expect(readConfig(written + uncommented(defaults))).toEqual(readConfig(text));
    const whole = written + uncommented(defaults + examples);
    expect(readConfig(whole).kind).toBe("roster");
    expect(Object.keys(rosterSchema.shape).filter((key) => !whole.includes(`\n${key}:`))).toEqual([
      "version",
      "project",
    ]);
  },
);

test("a preset writes its roster, an example plan and the Bifrost script, and overwrites none of them", async () => {
  const clone = scratch();
  const read = (file) => readFileSync(join(clone, file), "utf8");
  expect((await paidan(["init", "--preset", "code", "--language", "en"], {}, clone)).stderr).toContain(
    "plan.md --dry-run",
  );
  expect(readConfig(read(path)).roster).toMatchObject({ defaultFlow: "fix", merge: "auto", plans: "coordination" });
  expect(read("scripts/bifrost.py")).toContain("bifrost");
  expect((await paidan(["init", "--preset", "writing"], {}, clone)).stderr).toContain("The preset was not applied");
  expect([read("plan.md"), readConfig(read(path)).roster.defaultFlow]).toEqual([presets.code.plan.en, "fix"]);
});

test("init writes the roster, and prints only the ruleset on standard output", async () => {
  const clone = scratch();
  const { code, stdout } = await paidan(["init", "--app-id", "7", "--controller", "@123"], {}, clone);
  expect([code, JSON.parse(stdout)]).toEqual([0, rulesetFor(7)]);
  expect(readConfig(readFileSync(join(clone, path), "utf8")).roster).toMatchObject({
    agents: { lead: { github: "123" } },
    sharedAccounts: "named",
  });
});

test("init never overwrites, even a broken file", async () => {
  const clone = scratch();
  mkdirSync(join(clone, ".github"));
  writeFileSync(join(clone, path), "language: en\nagnets: {}\n");
  expect(await paidan(["init", clone])).toMatchObject({ code: 1, stderr: expect.stringContaining("paidan.yml:2:") });
  expect(readFileSync(join(clone, path), "utf8")).toBe("language: en\nagnets: {}\n");
});

test("a content repository gets a pointer, and with no App the next step", async () => {
  const clone = scratch();
  const result = await paidan(["init", "--hub", "acme/collab"], {}, clone);
  expect(result).toMatchObject({ code: 0, stdout: "", stderr: expect.stringContaining("paidan setup") });
  expect(readConfig(readFileSync(join(clone, path), "utf8"))).toEqual({ kind: "pointer", hub: "acme/collab" });
});

test("the ruleset stays off until the roster is pushed, then stops all but the App", async () => {
  const { sandbox, hub, admin, apply } = await repository();
  expect((await apply(sandbox.user("writer"))).stderr).toContain("must belong to an admin");
  expect(await apply()).toMatchObject({ code: 1, stderr: expect.stringContaining("switched off") });
  admin.push(hub, "main", { [path]: roster });
  expect((await apply()).code).toBe(0);
  expect(hub.rulesets).toMatchObject([rulesetFor(sandbox.app.appId)]);
  expect([...hub.labels.keys()]).toEqual(["task", "@lock", "force-unlock"]);

  admin.push(hub, "change", { "a.md": "a" });
  const pull = admin.openPull(hub, { head: "change", title: "Change" });
  sandbox.user("other[bot]").reportCheck(hub, "change", "paidan");
  expect(admin.merge(pull).reason).toContain("paidan");
  sandbox.bot.push(hub, "main", { "OVERVIEW.md": "Records" });
  sandbox.bot.reportCheck(hub, "change", "paidan");
  admin.merge(pull);
  expect([hub.read("a.md"), hub.read("OVERVIEW.md")]).toEqual(["a", "Records"]);
  expect(sandbox.calls.flatMap(schemaViolations)).toEqual([]);
});

test("--apply reads the pushed roster in the encodings that the bot reads, and in no other", async () => {
  const withGbkComment = Buffer.concat([Buffer.from(`${roster}# `), Buffer.from("b2ddb8e5", "hex")]);
  const { hub, admin, apply } = await repository({ [path]: withGbkComment });
  expect(await apply()).toMatchObject({ code: 1, stderr: expect.stringContaining("encoding") });
  admin.push(hub, "main", { [path]: Buffer.from(`\ufeff${roster}`, "utf16le") });
  expect((await apply()).code).toBe(0);
});

test("an update pins the check, and keeps what the owner added", async () => {
  const { sandbox, hub, apply } = await repository({ [path]: roster });
  hub.requireCheck("paidan", { pinned: false, appMayBypass: false });
  const [ruleset] = hub.rulesets;
  const admins = { actor_type: "RepositoryRole", actor_id: 5, bypass_mode: "always" };
  Object.assign(ruleset, { name: "paidan", bypass_actors: [admins] });
  ruleset.rules[0].parameters.required_status_checks.push({ context: "build" });
  ruleset.rules.push({ type: "required_linear_history" });
  await apply();
  const once = structuredClone(hub.rulesets);
  expect(ruleset.bypass_actors).toMatchObject([admins, { actor_id: sandbox.app.appId }]);
  expect(ruleset.rules).toContainEqual({ type: "required_linear_history" });
  expect(ruleset.rules[0].parameters.required_status_checks).toEqual([
    { context: "build" },
    { context: "paidan", integration_id: sandbox.app.appId },
  ]);
  await apply();
  expect(hub.rulesets).toEqual(once);
});

test("a content repository's ruleset waits for its hub to list it", async () => {
  const { sandbox, hub, admin, apply } = await repository({ [path]: roster });
  const novel = sandbox.createRepo("acme/novel", { files: { [path]: "hub: acme/collab" } });
  novel.setRole(admin, "admin");
  const args = ["--repo", "acme/novel", "--hub", "acme/collab"];
  expect((await apply(admin, args)).stderr).toContain("lists acme/novel");
  admin.push(hub, "main", { [path]: `${roster}repositories: [acme/novel]\n` });
  await apply(admin, args);
  expect(novel.rulesets).toMatchObject([{ enforcement: "active" }]);
  expect((await apply(admin, ["--repo", "acme/missing"])).stderr).toContain("Check the repository's name");
});

test.each([
  "acme/a.b",
  "git@git.example:acme/a.b.git",
  "https://git.example/acme/a.b/",
  "ssh://git@git.example:22/acme/a.b",
])("%s names a repository", (typed) => expect(repositoryName(typed)).toBe("acme/a.b"));

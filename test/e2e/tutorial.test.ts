import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { freshSandbox, root, scratch } from "../cli/run.ts";
import { gitAs } from "../support/git.ts";
import { requireProgram } from "../support/programs.ts";
import { eventually } from "./agent.ts";
import { openTerminal } from "./terminal.ts";
import { patternOf, readTutorial, type Tutorial } from "./tutorial-page.ts";

async function appears(shown: string[], look: () => string | Promise<string>) {
  for (const text of shown) await eventually(async () => expect(await look()).toMatch(patternOf(text)));
}

/** Does what a browser and GitHub's page do with the link that setup prints. */
async function registerApp(github, screen: string) {
  const page = await (await fetch(/http:\S+state=\w+/.exec(screen)?.[0] ?? "")).text();
  const manifest = JSON.parse(/value="([^"]*)"/.exec(page)?.[1].replaceAll("&quot;", '"') ?? "");
  const state = /state=(\w+)/.exec(page)?.[1];
  await fetch(`${manifest.redirect_url}?code=${github.manifestCode(manifest)}&state=${state}`);
}

async function followInSandbox({ inSandbox }: Tutorial) {
  requireProgram("curl");
  const folder = scratch();
  const [first, second] = [openTerminal(folder), openTerminal(folder)];
  for (const { language, input, shown } of inSandbox) {
    expect(language).toBe("sh");
    first.clear();
    if (input.startsWith("paidan sandbox")) first.type(input);
    // The merge that comes too early has to fail.
    else if (shown.some((text) => text.includes('"status":"405"'))) await second.run(`if ${input}; then exit 1; fi`);
    else await second.run(input);
    let looks = 0;
    await appears(shown, async () => {
      // The page says to pull again if the records are not there yet.
      if (input.includes("git pull") && looks++ > 0) await second.run(input);
      return first.screen() + second.screen();
    });
  }
  await second.run("git log --merges --format=%s main");
  expect(second.screen()).toContain("Merge pull request #2");
}

async function followOnRepository({ onRepository }: Tutorial) {
  const github = await freshSandbox({ recordBodies: false });
  const reader = github.user("your-login");
  const hub = github.createRepo("your-login/hub", { files: { "README.md": "# hub\n" } });
  hub.setRole(reader, "admin");
  const clone = gitAs(reader.login, reader.token());
  await clone.clone(`${github.url}/${hub.fullName}.git`);
  await clone.git("config", "user.name", reader.login);
  await clone.git("config", "user.email", `${reader.login}@users.noreply.github.com`);
  const quickly = { PORT: "0", PAIDAN_SWEEP: "200ms", PAIDAN_PACING: "off" };
  const terminal = openTerminal(clone.folder, {
    GITHUB_API_URL: github.url,
    GITHUB_TOKEN: reader.token(),
    ...quickly,
  });
  const thread = () => [...hub.comments.values()].map(({ body }) => body).join("\n");

  let issue: ReturnType<typeof reader.openIssue> | undefined;
  for (const { language, input, shown } of onRepository) {
    if (language === "yaml") writeFileSync(join(clone.folder, ".github/paidan.yml"), input);
    else if (language === "markdown" && issue) reader.comment(issue, input);
    else if (language === "markdown") issue = reader.openIssue(hub, { title: "Welcome", body: input });
    else if (/^paidan (setup|serve)/.test(input)) terminal.type(input);
    else await terminal.run(input);
    await appears(shown, language === "markdown" ? thread : terminal.screen);
    if (input.startsWith("paidan setup")) {
      await registerApp(github, terminal.screen());
      await terminal.done();
    }
  }
  expect(thread()).toMatch(/▶ (working|工作中)/);
  await clone.git("pull");
  await clone.commit({ "welcome.md": "Straight to main" });
  await expect(clone.git("push")).rejects.toThrow('Required status check "paidan"');
}

const [english, chinese] = ["tutorial.md", "tutorial.zh-CN.md"].map(readTutorial);

/** Side by side, to save time. Both end before the test does, so that neither outlives its terminals. */
async function followBoth(follow: (tutorial: Tutorial) => Promise<void>) {
  const runs = [english, chinese].map(follow);
  await Promise.allSettled(runs);
  await Promise.all(runs);
}

test("each tutorial takes a task to its merge in the sandbox, and prints what its page shows", async () => {
  await followBoth(followInSandbox);
});

test("each tutorial's steps for a real repository lead to an acknowledged dispatch, on the stand-in", async () => {
  await followBoth(followOnRepository);
});

test("the only commands that are not run here are the README's, for installing, and the demo's", () => {
  const { install, demo, neverRun } = english;
  const readme = readFileSync(join(root, "README.md"), "utf8");
  const commands = install.flatMap(({ input }) => input.split("\n"));
  expect(commands).toEqual(["npm ci", expect.stringMatching(/^npm install/)]);
  for (const command of commands) expect(readme).toContain(command);
  expect(neverRun).toEqual([]);
  for (const { input } of demo) expect(input).toMatch(/^(paidan demo|agents:)/);
});

test("the Chinese tutorial has the same commands, apart from the language and the words in quotes", () => {
  const commandsIn = (quoted: string) => quoted.match(/(?<=^'?)\/[a-z]+( [A-D]\b| as \w+)?/gm)?.join(" ") ?? "";
  const outline = ({ all }: Tutorial) =>
    all.map(({ language, input, shown }) => ({
      input:
        language === "markdown" ? commandsIn(input) : input.replace(/'[^']*'/g, commandsIn).replace(/\bzh\b/, "en"),
      outputs: shown.length,
    }));
  expect(outline(chinese)).toEqual(outline(english));
});

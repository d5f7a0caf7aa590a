import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createToken } from "../../src/cli/tokens.ts";
import { paidan } from "../cli/run.ts";
import { startSite } from "../runner/processes.ts";
import { approves, eventually } from "../runner/rig.ts";

async function give(site, plan: string) {
  writeFileSync(join(site.folder, "plan.md"), plan);
  const env = { PAIDAN_URL: site.url, PAIDAN_TOKEN: await createToken(site.store, "lead") };
  await eventually(() => fetch(`${site.url}/healthz`));
  expect(await paidan(["plan", "plan.md"], env, site.folder)).toMatchObject({ code: 0 });
  return env;
}

const novellaRoster = `agents:
  lead: { role: controller, github: lead-account }
  writer-1: { role: worker, capacity: 1 }
  writer-2: { role: worker, capacity: 1 }
  editor: { role: worker }
  checker: { role: verifier }
  auditor: { role: verifier }
repositories: [acme/novel]
flows:
  novel:
    A: { owner: [writer-1, writer-2], signer: checker }
    B: { owner: editor, signer: checker, task: 润色 }
    C: { owner: auditor, signer: checker }
defaultFlow: novel
policy: [STYLE.md]
merge: auto
`;

const novella = `# 港口

## 大纲
派单: auto
任务: 写大纲
输入: acme/hub:设定.md
输出: acme/novel:outline.md

## 第一章
从渔市的清晨写起。

派单: auto
任务: 起草第一章
输入: outline.md
输出: acme/novel:chapters/01.md
期望: 8-40 字
`;

test("a novella in a content repository goes from its plan to merged inside `serve --work`, with no act by a person", async () => {
  const site = await startSite(novellaRoster, { "STYLE.md": "用第三人称。", "设定.md": "海边小城。\n" });
  const novel = site.sandbox.createRepo("acme/novel", { files: { ".github/paidan.yml": "hub: acme/hub\n" } });
  novel.requireCheck("paidan");
  const writer = `has 用第三人称 || exit 1
    if has 起草第一章; then mkdir -p chapters; { cat outline.md; has 渔市的清晨 && echo 渔市醒了。; } > chapters/01.md
    else cp 设定.md outline.md; fi`;
  const editor = "if has chapters/01.md; then echo 雨停了。 >> chapters/01.md; fi";
  site.teamFile({
    "writer-1": writer,
    "writer-2": writer,
    editor,
    checker: approves,
    auditor: approves,
    lead: approves,
  });
  await site.serve("--work", "team.yml", "--trust-programs");
  await give(site, novella);
  await eventually(async () => expect(await site.events("Merged")).toHaveLength(2));
  expect(novel.paths().sort()).toEqual([".github/paidan.yml", "chapters/01.md", "outline.md"]);
  expect(novel.read("chapters/01.md")).toBe("海边小城。\n渔市醒了。\n雨停了。\n");
  const signers = (await site.events("Signed")).filter(({ task }) => task === 2).map(({ mark }) => mark.by.agent);
  expect(signers).toEqual(["checker", "checker", "checker", "lead"]);
  expect(await site.events("FailureRecorded")).toEqual([]);
}, 120_000);

const codeRoster = `language: en
agents:
  lead: { role: controller, github: lead-account }
  coder: { role: worker }
  reviewer: { role: verifier }
flows:
  fix: { A: { owner: coder, signer: reviewer, expect: check ci } }
defaultFlow: fix
checks: [ci]
merge: auto
`;

test("a code job goes from its plan through a red check to merged, and a person only signs D", async () => {
  const site = await startSite(codeRoster, { "src/sum.js": "a - b\n" });
  const { hub, sandbox } = site;
  site.teamFile({
    coder: `has "sum is wrong" && echo "a + b" > src/sum.js || echo "a * b" > src/sum.js`,
    reviewer: approves,
  });
  const tested = new Set();
  const ci = setInterval(() => {
    const head = hub.pulls[0]?.headSha;
    if (!head || tested.has(head)) return;
    tested.add(head);
    const conclusion = hub.read("src/sum.js", head) === "a + b\n" ? "success" : "failure";
    const output = { title: conclusion === "success" ? "Passed" : "sum is wrong", summary: "" };
    sandbox.user("ci[bot]").reportCheck(hub, head, "ci", { conclusion, output });
  }, 300);
  await site.serve();
  const runner = site.keep(["work", "--team", "team.yml"], await site.runnerEnv(["coder", "reviewer"]));
  await give(site, "# Fixes\n\n## Mend sum\ndispatch: auto\ntask: Make sum add\noutput: src/\n");
  await eventually(async () => expect(await site.events("StageCompleted")).toHaveLength(1)).finally(() =>
    clearInterval(ci),
  );
  expect([site.runs("coder"), site.runs("reviewer"), hub.read("src/sum.js")]).toEqual([2, 1, "a - b\n"]);
  sandbox.user("lead-account").comment(hub.pulls[0], "/sign D\n/lock");
  await eventually(() => expect(hub.read("src/sum.js")).toBe("a + b\n"));
  expect(await runner.kill("SIGINT")).toEqual([0, null]);
}, 120_000);

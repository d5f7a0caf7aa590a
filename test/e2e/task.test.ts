import { expect, onTestFailed, test } from "vitest";
import { createWorkspace, hubName } from "../../src/cli/demo/hub.ts";
import { webhookPath } from "../../src/server/webhooks.ts";
import { readConfig } from "../../src/syntax/roster-file.ts";
import { freshSandbox, startPaidan } from "../cli/run.ts";
import { eventually, signIn } from "./agent.ts";

const names = ["lead", "writer", "editor", "checker", "ci"];
const rosterText = `language: en
agents:
  lead: { role: controller, github: lead-agent }
  writer: { role: worker, github: writer-agent }
  editor: { role: worker, github: editor-agent }
  checker: { role: verifier, github: checker-agent }
requireChecks: [ci/test]
`;

const plan = [
  ["writer", "写第一章初稿", "chapters/01.md", "20-80 字", "checker"],
  ["editor", "润色第一章", "chapters/01.md", "20-80 字", "checker"],
  ["checker", "审读第一章", "无", "无", "lead"],
]
  .map(([agent, task, output, expected, signer]) => [
    `**派单**：${agent}`,
    ...[`任务: ${task}`, "输入: 无", `输出: ${output}`, `期望: ${expected}`, `签字人: ${signer}`].map(
      (line) => `- ${line}`,
    ),
    "- 锁: @lock=true",
  ])
  .map((lines) => lines.join("\r\n"))
  .join("\r\n\r\n");

const [issue, pull, branch] = [1, 2, "chapter-1"];
const chapter = (ending: string) => ({
  "chapters/01.md": `# 雨夜\n\n雨下了一整夜。天亮的时候，邮差在门口${ending}。\n`,
});

/** A GitHub that lags, and `paidan serve` in a process of its own. From here on there is only git and HTTP. */
async function startTeam(flags: string[]) {
  const sandbox = await freshSandbox({ recordBodies: false });
  const config = readConfig(rosterText);
  const roster = config.kind === "roster" ? config.roster : expect.unreachable();
  const { hub } = await createWorkspace(sandbox, { text: rosterText, roster });
  sandbox.setLag(true);
  onTestFailed(() => {
    for (const { author, body, createdAt } of hub.comments.values()) console.log(createdAt, author.login, body);
  });
  const polls = flags.includes("--poll");
  const settings = { PORT: "0", PAIDAN_PACING: "off", PAIDAN_SWEEP: polls ? "250ms" : "1h" };
  const server = startPaidan(["serve", ...flags], { ...sandbox.env, ...settings });
  const url = await server.prints(/(?<=listening on )http:[^"]+/);
  if (!polls) sandbox.webhooks.deliverTo(url + webhookPath);
  return Promise.all(names.map((name) => signIn(sandbox.url, hubName, sandbox.user(`${name}-agent`).token())));
}

test.each([
  ["on webhooks", []],
  ["by polling", ["--poll"]],
])(
  "untidy agents take a task from dispatch to merge on a GitHub that lags, %s",
  async (_, flags) => {
    const [lead, writer, editor, checker, ci] = await startTeam(flags);
    await lead.call("POST issues", { title: "第一章", body: plan, labels: ["task"] });

    // The first head is too short, and the pull request still shows it when the hand-in arrives.
    const order = await writer.hears(/acknowledge A-draft/);
    await writer.says(issue, `\`${order.command}\``);
    await writer.pushes(branch, { "chapters/01.md": "雨。\n" });
    const link = /`(Task: #\d+)`/.exec(order.text)?.[1];
    await writer.call("POST pulls", { title: "第一章", head: branch, base: "main", body: link });
    const draft = await writer.pushes(branch, chapter("站了一会儿，什么也没有留下"));
    await writer.says(issue, "/sign");
    const request = await checker.hears(/sign A-draft/);
    expect(request.text).toContain(draft.slice(0, 7));

    // Had the hidden /sign counted, the /lock after it would start the next stage.
    await checker.says(issue, "<think>\n\n/sign\n\n/lock\n\n</think>\n还要再看看");
    await checker.says(issue, "**结论：** /reject 太短");
    expect((await checker.hears(/\/withdraw/)).text).toContain("/reject");
    await checker.seesCheck(draft, { conclusion: null, output: { title: expect.stringMatching(/object/i) } });
    expect((await lead.botComments()).filter(({ body }) => body.includes("@editor-agent"))).toEqual([]);
    await checker.says(issue, "/withdraw");
    await checker.seesCheck(draft, { output: { title: expect.stringContaining("sign A-draft") } });
    await checker.says(issue, `${request.command}\r\n/lock`);

    await editor.hears(/acknowledge B-refine/);
    expect(await lead.send(`PUT pulls/${pull}/merge`)).toMatchObject({ status: 405 });
    await editor.says(issue, "/ack\\n开始润色");
    const polished = await editor.pushes(branch, chapter("伫立片刻，什么也没有留下"));
    await editor.says(pull, "/sign");
    await checker.hears(/sign B-refine/);
    await checker.call(`POST pulls/${pull}/reviews`, { event: "APPROVE", commit_id: polished });
    await checker.call(`POST issues/${pull}/labels`, { labels: ["@lock"] });

    await checker.hears(/acknowledge C-audit/);
    await checker.says(issue, "```\n/ack\n```\n<!-- sent by a tool -->");
    await checker.says(issue, "/reject --to A 结尾不对");
    expect((await writer.hears(/acknowledge A-draft/)).text).toMatch(/back to A-draft: 结尾不对$/m);

    // This time nobody hands in, and the checker names the commit that it read.
    const ending = "搁下一封没有署名的信";
    await writer.says(issue, "／ack");
    const rewritten = await writer.pushes(branch, chapter("放下一封没有署名的信"));
    await checker.says(issue, `/sign A ${rewritten}\n/lock`);
    await editor.hears(/acknowledge B-refine/);
    await editor.says(issue, "@ack");
    const head = await editor.pushes(branch, chapter(ending));
    await checker.says(issue, `/sign B ${head}\n/lock`);
    await checker.hears(/acknowledge C-audit/);
    await checker.says(issue, "/ack\n情节与初稿一致。");
    await lead.says(issue, `/sign C ${head}\n/lock`);

    await ci.call(`POST statuses/${head}`, { state: "success", context: "ci/test" });
    await lead.hears(/D-sign/);
    await lead.says(issue, `/sign D ${head}\n/lock`);
    await lead.seesCheck(head, { conclusion: "success" });
    await lead.call(`PUT pulls/${pull}/merge`, { sha: head });

    const overview = await eventually(async () => {
      await lead.git("pull");
      expect(await lead.git("grep", "--count", '"Merged"', "--", ".paidan/ledger")).toMatch(/:1$/);
      return lead.git("show", "HEAD:OVERVIEW.md");
    });
    expect(await lead.git("show", "HEAD:chapters/01.md")).toContain(ending);
    // The rejection is the only failure: nobody was blamed for what GitHub showed late.
    expect(overview.match(/FAIL: .*/g)).toEqual([expect.stringContaining("结尾不对")]);
  },
  150_000,
);

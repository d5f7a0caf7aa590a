import type { Browser } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { equip } from "../server/api/support.ts";
import { busyDay, linkTo, openTask, refuseComments, signInLinkTo, taskAt } from "../server/board/support.ts";
import { agents, roster, startTeam } from "../support/team.ts";
import { expectUsable, launchers, overflow, violationsOn } from "./support.ts";

const phone = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };
const tabs = ["", "/needs", "/plans", "/agents", "/tasks", "/holds", "/failures", "/discussions", "/operations"];

/** With no slash, colon, semicolon or comma, so that it also fits in a path. */
const markup = (field) => `"'><img class=planted src=x onerror=alert(1)>&lt${field}`;

describe("the board in Chromium", { timeout: 240_000 }, () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchers.Chromium();
  });
  afterAll(() => browser?.close());

  /** `refresh` runs the page's timer now, and waits for the answer. */
  async function open(link, options = {}) {
    const context = await browser.newContext({ viewport: { width: 1280, height: 720 }, ...options });
    onTestFinished(() => context.close());
    const page = await context.newPage();
    const [complaints, origins] = [[], new Set()];
    page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("request", (request) => origins.add(new URL(request.url()).origin));
    await page.clock.install();
    await page.goto(link);
    const root = page.url();
    const refreshUntil = (read) =>
      expect.poll(() => page.clock.runFor(5000).then(read), { timeout: 20_000, interval: 200 });
    return { page, root, complaints, origins, refreshUntil, visit: (path) => page.goto(root + path) };
  }

  test("a reader follows the link, finds each task in its column, and clicks through in either language", async () => {
    const team = await startTeam({ config: `project: Rain, a novel\n${roster}` });
    const day = await busyDay(team);
    const link = await linkTo(team);
    const { page, root, complaints, origins } = await open(link, { timezoneId: "Asia/Shanghai" });
    expect(root).toBe(`${team.service.url}/board/${team.hub.id}`);
    expect(await page.evaluate(() => document.cookie)).toBe("");
    const titles = (stage) => page.locator(`[data-stage="${stage}"] h3`).allTextContents();
    expect(await Promise.all(["A-draft", "B-refine", "C-audit", "D-sign", "done"].map(titles))).toEqual([
      ["Map of the harbour town", "第五章：灯塔"],
      ["Character sheets", "第四章：旧账"],
      ["第三章：渡口", "Chapter 1 in English"],
      ["第二章：没有署名的信"],
      ["第一章：雨夜", "Outline of part one"],
    ]);
    if (process.env.PAIDAN_TEST_SCREENSHOT) {
      await page.setViewportSize({ width: 1280, height: 700 });
      await page.screenshot({ path: process.env.PAIDAN_TEST_SCREENSHOT });
    }

    await page.locator(".card").getByText("第三章：渡口").click();
    expect(await page.locator(".reasons").innerText()).toContain("chapters/03.md");
    const { openedAt } = await team.task(day.broken.issue);
    const local = new Date(openedAt + 8 * 3600_000).toISOString().slice(11, 19);
    await page.getByRole("link", { name: "中文" }).click();
    expect(await page.locator("time").first().innerText()).toContain(local);
    await page.getByRole("link", { name: "文件占用" }).click();
    await page.getByRole("searchbox").fill("outline.md");
    await page.getByRole("button").click();
    await page.getByText("查找结果").waitFor();
    expect(await page.locator("tbody").innerText()).toMatch(/已锁定.*Outline of part one/s);
    await page.getByRole("link", { name: "失败记录" }).click();
    const widthOf = async (kind) => (await page.locator(`rect.kind-${kind}`).boundingBox()).width;
    expect((await widthOf("timeout")) / (await widthOf("content"))).toBeCloseTo(2, 1);
    expect(complaints).toEqual([]);
    expect([...origins]).toEqual([team.service.url]);

    const dark = await open(link, { ...phone, colorScheme: "dark" });
    const ground = (each) => each.evaluate(() => getComputedStyle(document.body).backgroundColor);
    expect([await ground(page), await ground(dark.page)]).toEqual(["rgb(246, 245, 241)", "rgb(19, 21, 24)"]);
    const others = [`/tasks/${day.broken.issue.number}`, "/discussion?id=bifrostEnding", "/holds?path=md", "/nothing"];
    for (const path of [...tabs, ...others]) {
      await dark.visit(path);
      await expectUsable(dark.page, `dark${path}`);
      await page.goto(root + path);
      expect([path, await violationsOn(page)]).toEqual([path, []]);
    }
    await dark.page.goto(`${team.service.url}/board?token=revoked`);
    await expectUsable(dark.page, "dark-locked-out");
  });

  test("it refreshes in place, says when the server is gone, and signs out when the link is revoked", async () => {
    const team = await startTeam();
    const { issue } = await taskAt(team, "C-audit", "第一章", "a.md");
    const { page, visit, refreshUntil } = await open(await linkTo(team), phone);
    await visit(`/tasks/${issue.number}`);
    await page.evaluate(() => {
      const blank = [...document.getElementById("top").childNodes].find(({ data }) => data?.trim() === "");
      getSelection().setBaseAndExtent(blank, 0, blank, blank.length);
    });
    await team.lead.editIssue(issue, { title: "第一章：雨夜" });
    await refreshUntil(() => page.locator("h1").innerText()).toContain("雨夜");
    await page.evaluate(() => scrollTo(0, 400));
    await team.checker.comment(issue, "/lesson Read the outline first");
    await refreshUntil(() => page.locator("main").innerText()).toContain("Read the outline first");
    expect(await page.evaluate(() => scrollY)).toBe(400);

    await visit("/holds");
    await page.getByRole("searchbox").fill("half typed");
    await openTask(team, "第二章", "b.md");
    await refreshUntil(() => page.locator("main").innerText()).toContain("b.md");
    expect(await page.getByRole("searchbox").inputValue()).toBe("half typed");

    team.env.PORT = new URL(team.service.url).port;
    await team.stop();
    await refreshUntil(() => page.getByRole("status").isVisible()).toBe(true);
    expect(await page.locator("main").innerText()).toContain("b.md");
    await team.start();
    await refreshUntil(() => page.getByRole("status").isVisible()).toBe(false);

    await team.store.boardLinks.revoke((await team.store.boardLinks.list())[0].id);
    await refreshUntil(() => page.title()).toContain("This board needs a link");
    expect(await page.content()).not.toContain("b.md");
  });

  test("markup in every field that a user supplies stays text, even with the content security policy off", async () => {
    const config = `project: ${JSON.stringify(markup("project"))}\nlanguage: en\nforbid: [${JSON.stringify(markup("forbidden"))}]\n${agents}`;
    const team = await startTeam({ config, troubled: true, required: false });
    const [output, stray] = [`${markup("output")}.md`, `${markup("stray")}.md`];
    const fields = { task: markup("task"), expect: `\`${markup("expect")}\``, output: `\`${output}\`` };
    const issue = await openTask(team, markup("title"), fields.output, { ...fields, input: `\`${markup("input")}\`` });
    await team.writer.comment(issue, "/ack");
    await team.writer.push(team.hub, "work", { [output]: markup("forbidden") });
    await team.writer.openPull(team.hub, { head: "work", title: markup("pull"), body: `任务: #${issue.number}` });
    await team.writer.comment(issue, "/sign");
    await team.writer.push(team.hub, "work", { [stray]: "x" });
    await team.writer.comment(issue, `/lesson ${markup("lesson")}`);
    await team.writer.comment(issue, `/fail other ${markup("fail")}`);
    const second = await taskAt(team, "B-refine", "x".repeat(250), "b.md");
    await team.lead.comment(second.issue, `/unlock A ${markup("unlock")}`);
    await team.writer.comment(second.issue, "/ack");
    await team.writer.comment(second.issue, "/sign");
    await team.checker.comment(second.issue, `/reject ${markup("reject")}`);
    await team.lead.comment(second.issue, `/cancel ${markup("cancel")}`);
    const thread = await team.writer.openIssue(team.hub, { title: "bifrostPlot", body: `Why ${markup("question")}` });
    const { post } = await equip(team, "lead");
    await post("/sessions/bifrostPlot/messages", { message: `So ${markup("answer")}`, speaker: markup("name") });
    const summary = `一致的观点: ${markup("agreed")}\n分歧点: ${markup("differed")}\n我的综合判断: 我认为这件事情应当留到下一卷再慢慢地向读者交代清楚才好，现在只需要给出一条新的线索就够了 <b class=planted>judged`;
    await team.writer.comment(thread, `【协作汇总】\n${summary}`);
    refuseComments(team, markup("parked"));
    await team.writer.comment(issue, "/status");
    await team.lead.push(team.hub, "main", { ".github/paidan.yml": `${JSON.stringify(markup("key"))}: 1\n${config}` });

    const { page, visit, complaints } = await open(await linkTo(team), { ...phone, bypassCSP: true });
    await page.goto(await signInLinkTo(team));
    await page.getByRole("button").click();
    await page.getByText("Signed in as lead").waitFor();
    const typed = encodeURIComponent(markup("typed"));
    const pages = [...tabs, `/tasks/${issue.number}`, `/tasks/${second.issue.number}`, "/discussion?id=bifrostPlot"];
    let seen = "";
    for (const path of [...pages, `/holds?path=${typed}&${typed}=1`]) {
      await visit(path);
      expect([path, await page.locator(".planted").count(), await overflow(page)]).toEqual([path, 0, 0]);
      seen += await page.locator("body").textContent();
    }
    const planted =
      `project title task input output expect stray forbidden lesson fail unlock reject cancel question name
      answer agreed differed parked typed`.split(/\s+/);
    expect(planted.filter((field) => !seen.includes(markup(field)))).toEqual([]);
    expect(seen).toContain("<b class=planted>judged");
    expect(seen).toMatch(/is broken at line 1: [^.]*<img class=planted/);
    expect(complaints).toEqual([]);
  });
});

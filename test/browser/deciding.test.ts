import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { createServer } from "node:https";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { equip } from "../server/api/support.ts";
import { harbour } from "../server/board/harbour.ts";
import { signInLinkTo, taskAt } from "../server/board/support.ts";
import { requireProgram } from "../support/programs.ts";
import { startTeam } from "../support/team.ts";
import { expectUsable, launchers } from "./support.ts";

const words = {
  en: {
    ...{ signIn: "Sign in as lead", board: "Board", plans: "Plans", dryRun: "Dry run", start: "Start the plan" },
    ...{ sign: "Sign and lock", reject: "Reject", reason: "Reason", sendBack: "Send it back", next: /^Next: / },
    ...{ done: "Done.", merged: "3 of 3 tasks merged.", calm: "Nothing waits", why: "The ending comes too soon." },
    ...{ removed: ["came", "dawn"], added: ["drifted", "dusk"], spent: "1 min 35 s · 12,400 tokens" },
  },
  zh: {
    ...{ signIn: "以 lead 的身份登录", board: "看板", plans: "计划", dryRun: "试运行", start: "开始执行" },
    ...{ sign: "签字并锁定", reject: "打回", reason: "原因", sendBack: "确认打回", next: /^下一项/ },
    ...{ done: "已执行。", merged: "3 个任务已合并 3 个。", calm: "没有等你决定的事", why: "结尾太仓促。" },
    ...{ removed: ["清晨", "港口"], added: ["傍晚", "码头"], spent: "1 分 35 秒 · 12,400 词元" },
  },
};

const browsers = {};
afterAll(() => Promise.all(Object.values(browsers).map((browser) => browser.close())));

async function phoneIn(engine, options = {}) {
  browsers[engine] ??= await launchers[engine]();
  const context = await browsers[engine].newContext({ viewport: { width: 360, height: 740 }, ...options });
  onTestFinished(() => context.close());
  const page = await context.newPage();
  /** Works a control by keyboard, and waits for the page that it leads to. */
  const follow = (control) => Promise.all([page.waitForEvent("load"), control.press("Enter")]);
  const named = (role, name) => page.getByRole(role, { name, exact: typeof name === "string" });
  return {
    page,
    context,
    follow,
    press: (name) => follow(named("button", name)),
    open: (name) => follow(named("link", name).first()),
    main: () => page.locator("main").innerText(),
  };
}

describe("a controller with a phone", { timeout: 300_000 }, () => {
  test.each([
    ["Chromium", "en"],
    ["Chromium", "zh"],
    ["Firefox", "zh"],
  ])(
    "starts a plan, rejects one task, signs the rest and sees them merged, in %s and in %s",
    async (engine, language) => {
      const [{ team, plan, headings, issue, pulls, write, merges, text }, say] = [
        await harbour(language),
        words[language],
      ];
      const { page, press, open, follow, main } = await phoneIn(engine);
      const check = (name) => expectUsable(page, `${engine}-${language}-${name}`);
      await page.goto(await signInLinkTo(team));
      await check("sign-in");
      await press(say.signIn);

      await open(say.plans);
      await page.getByRole("textbox").fill(plan.replace("auto", "nobody"));
      await press(say.dryRun);
      expect(await page.getByRole("alert").innerText()).toContain("nobody");
      await check("plan-refused");
      await page.getByRole("textbox").fill((await page.getByRole("textbox").inputValue()).replace("nobody", "auto"));
      await press(say.dryRun);
      await check("dry-run");
      expect([await page.locator(".graph li p:first-child").allTextContents(), team.hub.issues]).toEqual([
        headings,
        [],
      ]);
      await press(say.start);
      await team.settle();
      const planAddress = page.url();

      await write(0);
      const run = { task: issue(0).number, stage: "A-draft", kind: "write", program: "claude", outcome: "finished" };
      await (await equip(team, "writer", "acme/collab", { work: true })).post("/runs", {
        ...run,
        seconds: 95,
        tokens: 12_400,
      });
      await page.reload();
      await check("plan");
      await open(say.board);
      await check("home");
      await follow(page.locator(".need a"));
      expect([await page.locator("del").allTextContents(), await page.locator("ins").allTextContents()]).toEqual([
        say.removed,
        say.added,
      ]);
      expect(await main()).toContain(say.spent);
      await check("task");
      await press(say.sign);
      expect(await main()).toContain(say.done);
      await merges();

      for (const chapter of [1, 2]) await write(chapter);
      await open(say.board);
      expect(await page.locator(".need .title").allTextContents()).toEqual(
        [1, 2].map((index) => `#${issue(index).number} ${headings[index]}`),
      );
      await follow(page.locator(".need a").first());
      expect(await main()).toContain(text.tone);
      await page.locator("summary").getByText(say.reject, { exact: true }).press("Enter");
      await page.getByRole("textbox", { name: say.reason, exact: true }).fill(say.why);
      await check("rejecting");
      await press(say.sendBack);
      await check("rejected");
      expect(await team.task(issue(1))).toMatchObject({
        current: "A-draft",
        setback: { reason: say.why, by: { agent: "lead" } },
      });
      await open(say.next);
      await press(say.sign);

      await write(1, `${text.chapter}\n${text.chapter}`);
      await open(say.board);
      await follow(page.locator(".need a"));
      await press(say.sign);
      await merges();
      await page.goto(planAddress);
      expect(await main()).toContain(say.merged);
      await open(say.board);
      expect(await main()).toContain(say.calm);
      expect(await page.locator('[data-stage="done"] h3').allTextContents()).toEqual([
        headings[1],
        headings[2],
        headings[0],
      ]);
      expect([pulls.map(({ merged }) => Boolean(merged)), team.hub.read("chapters/02.md")]).toEqual([
        [true, true, true],
        text.chapter,
      ]);
      for (const tab of ["plans", "agents"]) {
        await follow(page.locator(`.tabs a[href$="/${tab}"]`));
        await check(tab);
      }
    },
  );

  test("keeps the page that it is reading when the task moves, is told so, and can't sign what it has not seen", async () => {
    const team = await startTeam();
    const { issue, branch } = await taskAt(team, "D-sign", "第一章", "a.md");
    const { page, press, follow, main } = await phoneIn("Chromium");
    await page.clock.install();
    await page.goto(await signInLinkTo(team));
    await press("Sign in as lead");
    await follow(page.locator(".need a"));
    await team.lead.comment(issue, "/unlock A");
    await team.writer.push(team.hub, branch, { "a.md": "另一稿" });
    await team.reach({ issue, pull: team.hub.pulls[0] }, "D-sign");
    await expect
      .poll(() => page.clock.runFor(5000).then(() => page.locator("#moved").isVisible()), { timeout: 20_000 })
      .toBe(true);
    expect(await page.locator(".diff").innerText()).toBe("初稿");
    await press("Sign and lock");
    expect(await main()).toContain("changed after you opened the page");
    expect([await page.locator(".diff").innerText(), (await team.task(issue)).phase]).toEqual(["另一稿", "open"]);
    await Promise.all([page.waitForEvent("load"), page.getByRole("button", { name: "Sign and lock" }).dblclick()]);
    expect((await team.events()).filter(({ type, stage }) => type === "Signed" && stage === "D-sign")).toHaveLength(1);
  });

  test("signs in and signs behind an HTTPS proxy that rewrites the host, with a cookie for HTTPS only", async () => {
    const team = await startTeam();
    const { issue } = await taskAt(team, "D-sign", "第一章", "a.md");
    const order = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=127.0.0.1";
    const pem = execFileSync(requireProgram("openssl"), order.split(" "), { stdio: "pipe" });
    const proxy = createServer({ key: pem, cert: pem }, (asked, answer) => {
      const headers = { ...asked.headers, host: new URL(team.service.url).host, "x-forwarded-proto": "https" };
      const relay = (response) => response.pipe(answer.writeHead(response.statusCode, response.headers));
      asked.pipe(
        request(team.service.url + asked.url, { method: asked.method, headers }, relay).on("error", () =>
          answer.destroy(),
        ),
      );
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => proxy.close().closeAllConnections());
    const origin = `https://127.0.0.1:${proxy.address().port}`;
    const { page, context, press, follow } = await phoneIn("Chromium", { ignoreHTTPSErrors: true });
    await page.goto(await signInLinkTo(team, "lead", origin));
    await press("Sign in as lead");
    await page.goto(`${origin}/board/`);
    await follow(page.locator(".need a"));
    await press("Sign and lock");
    expect([new URL(page.url()).origin, (await team.task(issue)).phase]).toEqual([origin, "done"]);
    const cookies = (await context.cookies()).map(({ name, secure, httpOnly }) => [name, secure, httpOnly]);
    expect(cookies.sort()).toEqual([
      ["paidan_sign_in", true, true],
      ["paidan_workspace", true, true],
    ]);
  });
});

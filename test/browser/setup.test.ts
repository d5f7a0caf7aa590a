import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readCredentials } from "../../src/server/settings.ts";
import { freshSandbox, paidan, scratch, startPaidan } from "../cli/run.ts";
import { roster } from "../support/team.ts";
import { launchers, overflow, violationsOn } from "./support.ts";

test("a newcomer registers the App, installs it and comes back", { timeout: 240_000 }, async () => {
  const sandbox = await freshSandbox();
  const hub = sandbox.createRepo("acme/collab", { installation: null, files: { ".github/paidan.yml": roster } });
  const env = { PAIDAN_DATA: join(scratch(), "data") };
  const setup = startPaidan(["setup", "--poll", "--org", "acme", "--name", "派单 & co"], {
    ...env,
    GITHUB_API_URL: sandbox.url,
  });
  const browser = await launchers.Chromium();
  onTestFinished(() => browser.close());
  const context = await browser.newContext({ viewport: { width: 360, height: 740 } });
  const page = await context.newPage();
  const arrive = async (heading) => {
    await page.locator("h1", { hasText: heading }).waitFor();
    expect([await overflow(page), await violationsOn(page)]).toEqual([0, []]);
  };

  await page.goto(await setup.prints(/http:\/\/127\.0\.0\.1:\d+\/\?state=\w+(?=\n)/));
  await arrive("Register paidan");
  await page.getByRole("button", { name: "Continue on GitHub" }).press("Enter");
  await page.locator("h1", { hasText: "Register 派单 & co" }).waitFor();
  const recover = sandbox.intercept(() => ({ status: 503 }));
  await page.getByRole("button", { name: "Create GitHub App" }).click();
  await arrive("Not finished");
  expect(await page.locator("main").innerText()).toContain("is in trouble (status 503)");
  expect(existsSync(join(env.PAIDAN_DATA, "app.json"))).toBe(false);

  recover();
  await page.getByRole("link", { name: "Try again" }).click();
  await arrive("The App is registered");
  expect((await setup.ended).code).toBe(0);
  expect(readCredentials(env, { poll: true })).toMatchObject({ appId: sandbox.app.appId, apiUrl: sandbox.url });

  const [tab] = await Promise.all([
    context.waitForEvent("page"),
    page.getByRole("link", { name: "Install it" }).click(),
  ]);
  await tab.getByRole("button", { name: "Install" }).click();
  await tab.locator("h1", { hasText: "The App is installed" }).waitFor();
  expect(hub.installation).toBeDefined();
  expect((await paidan(["doctor"], env)).stdout).toContain("acme/collab");

  // Whoever goes to GitHub in this tab comes back with Back, when nothing serves the page any more.
  await page.goto(tab.url());
  // The page may be gone before this call is answered.
  await page.evaluate(() => history.back()).catch(String);
  await expect
    .poll(() => page.evaluate(() => document.body.textContent).catch(String), { timeout: 20_000 })
    .toMatch(/paidan init.*paidan serve --poll.*paidan doctor/s);
});

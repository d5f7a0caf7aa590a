import axeCore from "axe-core";
import { chromium, firefox } from "playwright-core";
import { expect } from "vitest";
import { requireProgram } from "../support/programs.ts";

export const launchers = {
  Chromium: () =>
    chromium.launch({
      executablePath:
        process.env.PAIDAN_TEST_CHROMIUM || requireProgram("chromium", "chromium-browser", "google-chrome"),
      args: ["--disable-gpu", "--disable-quic"],
    }),
  // The channel makes Playwright speak WebDriver BiDi, which a stock Firefox understands.
  // Playwright is held at 1.64, since later ones send emulation.setMediaFeaturesOverride, which Firefox ESR 153 lacks.
  Firefox: () =>
    firefox.launch({
      channel: "moz-firefox",
      executablePath: process.env.PAIDAN_TEST_FIREFOX || requireProgram("firefox-esr", "firefox"),
      firefoxUserPrefs: { "network.dns.disabled": true },
    }),
};

export const overflow = (page) =>
  page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth);

/** Each rule of axe that the page breaks, with the first element that breaks it. */
export async function violationsOn(page) {
  await page.evaluate(`${axeCore.source};0`);
  return page.evaluate(async () =>
    (await axe.run({ resultTypes: ["violations"] })).violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
  );
}

/** The controls that Tab does not reach, or that show no ring when it does. */
export async function unreachedOn(page) {
  const count = await page.evaluate(() => {
    const all = [...document.querySelectorAll("a, button, select, textarea, summary, input:not([type=hidden])")];
    window.unreached = new Set(all.filter((control) => control.checkVisibility()));
    const ringed = (control) => getComputedStyle(control).outlineStyle !== "none";
    addEventListener("keyup", () => ringed(document.activeElement) && window.unreached.delete(document.activeElement));
    document.body.tabIndex = -1;
    document.body.focus();
    return window.unreached.size;
  });
  for (let press = 0; press < count; press++) await page.keyboard.press("Tab");
  return page.evaluate(() => [...window.unreached].map((control) => control.outerHTML));
}

/** With PAIDAN_TEST_PICTURES set to a folder, it also leaves a picture of the page there. */
export async function expectUsable(page, name) {
  const folder = process.env.PAIDAN_TEST_PICTURES;
  if (folder) await page.screenshot({ path: `${folder}/${name.replace(/[^\w-]+/g, "_")}.png`, fullPage: true });
  const found = {
    overflow: await overflow(page),
    unreached: await unreachedOn(page),
    violations: await violationsOn(page),
  };
  expect({ name, ...found }).toEqual({ name, overflow: 0, unreached: [], violations: [] });
}

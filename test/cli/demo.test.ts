import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { readerOf } from "../server/board/support.ts";

test("paidan demo --stay prints a link to a board that shows the story", async () => {
  const demo = spawn(process.execPath, ["dist/cli/paidan.js", "demo", "--stay"], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(() => void demo.kill());
  let link = "";
  for await (const line of createInterface(demo.stdout)) {
    link = /^The board: (\S+)$/.exec(line)?.[1] ?? link;
    if (line.includes("Ctrl-C")) break;
  }
  const { text } = await readerOf(link);
  expect(await text()).toContain("第一章：雨夜 merged");
  expect(await text("/tasks/1")).toMatch(/passed to the backup.*B-refine rejected.*forced open.*Merged into main/);
  expect(await text("/discussions")).toMatch(/bifrost结局.* closed/);
  demo.kill("SIGINT");
  expect(await once(demo, "exit")).toEqual([0, null]);
}, 180_000);

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { castOf } from "../../src/cli/demo/cast.ts";
import { patternOf, readTutorial } from "../e2e/tutorial-page.ts";
import { scriptedPrograms } from "../runner/rig.ts";
import { readerOf } from "../server/board/support.ts";
import { paidan } from "./run.ts";

test("the demo takes its plan to merged, and with --stay leaves work under way and a signature to give", async () => {
  const demo = spawn(process.execPath, ["dist/cli/paidan.js", "demo", "--stay"], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(() => void demo.kill());
  let output = "";
  for await (const line of createInterface(demo.stdout)) {
    output += `${line}\n`;
    if (line.includes("Ctrl-C")) break;
  }
  demo.stdout.resume();
  expect(output).toMatch(/scripted programs.*#2 waits for #1.*#1 is merged.*goes to the backup, writer-2/s);
  expect(output).toMatch(/rejected: The heroine.*Mara took the small boat/s);
  for (const page of ["tutorial.md", "tutorial.zh-CN.md"])
    expect(output).toMatch(patternOf(readTutorial(page).demo[0].shown[0]));
  expect(output.match(/is merged/g)).toHaveLength(3);
  const { text } = await readerOf(/^The board: (\S+)$/m.exec(output)[1]);
  expect(await text()).toMatch(/1 waiting.*To sign.*Chapter 3.*3 open tasks.*Chapter 4/s);
  expect(await text("/discussions")).toMatch(/bifrostTask\w+.* closed/s);
  demo.kill("SIGINT");
  expect(await once(demo, "exit")).toEqual([0, null]);
}, 400_000);

test("--team gives the plan to the user's own program, and says so when that can't finish it", async () => {
  const programs = scriptedPrograms();
  const team = programs.teamFile({ mine: "true" }, { reworks: 0 });
  const { code, stdout, stderr } = await paidan(["demo", "--team", team, "--language", "zh"]);
  expect(stdout).toMatch(/mine as writer-1.*wrote none of the outputs.*#1 is stalled/s);
  expect([code, stderr]).toEqual([1, expect.stringContaining("not finished")]);
  expect(programs.prompt("mine", 1)).toContain("女主角叫阿澜");
});

test("a user's agents get the parts that their names suggest", () => {
  expect(castOf(["gpt", "reviewer", "Editor", "coder"])).toEqual({
    ...{ "writer-1": "coder", checker: "reviewer", editor: "Editor", auditor: "gpt" },
    ...{ "writer-2": "writer-2", lead: "lead" },
  });
});

import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { guardScript } from "../../../src/runner/adapters/guard.ts";
import { maxLineLength, startProcess } from "../../../src/runner/adapters/process.ts";
import { isRunning, shell, workplace } from "./support.ts";

/** Leaves a child, one that ignores SIGTERM and, on Linux, an orphan in a session of its own. */
const leaveChildren = `
  sleep 300 & echo $! >> pids
  (trap '' TERM; exec sleep 300) & echo $! >> pids
  ${process.platform === "linux" ? "(setsid sleep 300 & echo $! >> pids)" : ""}
  echo $$ >> pids; touch ready`;

async function pidsIn(checkout: string): Promise<string[]> {
  await vi.waitUntil(() => existsSync(join(checkout, "ready")), { timeout: 20_000 });
  return readFileSync(join(checkout, "pids"), "utf8").trim().split("\n");
}

const allEnded = (pids: string[]) => vi.waitUntil(() => !pids.some(isRunning), { timeout: 20_000 });

test("the children that a program leaves are ended, though they hold its output open", async () => {
  const { run, checkout } = workplace();
  expect(await run(shell(leaveChildren))).toMatchObject({ end: "finished" });
  const pids = await pidsIn(checkout);
  expect(pids.length).toBeGreaterThan(2);
  await allEnded(pids);
});

test("a program that never ends is asked to, then killed, and what it says by then is no verdict", async () => {
  const { run, checkout, stop } = workplace();
  const stubborn = `trap 'echo {\\"verdict\\":\\"approve\\"} > "$PAIDAN_RESULT"; touch asked' TERM`;
  const outcome = run(shell(`${stubborn}; ${leaveChildren}; while :; do sleep 1; done`), { kind: "review" });
  const pids = await pidsIn(checkout);
  expect(pids.every(isRunning)).toBe(true);
  stop();
  expect(await outcome).toEqual({ end: "stopped", usage: {} });
  expect(existsSync(join(checkout, "asked"))).toBe(true);
  await allEnded(pids);
});

test("the end of one run spares another", async () => {
  const [first, second] = [workplace(), workplace()];
  const firstOutcome = first.run(shell(`${leaveChildren}; wait`));
  await pidsIn(first.checkout);
  const secondOutcome = second.run(shell(`${leaveChildren}; wait`));
  const pids = await pidsIn(second.checkout);
  first.stop();
  await firstOutcome;
  expect(pids.every(isRunning)).toBe(true);
  second.stop();
  await secondOutcome;
});

test("nothing is left when the process that holds the guard's line gets SIGKILL", async () => {
  const { checkout } = workplace();
  const holder = `require("node:child_process").spawn("/bin/sh", process.argv.slice(1),
    { detached: true, stdio: ["pipe", "pipe", "pipe", "pipe"] })`;
  const guarded = ["-c", guardScript, "paidan", checkout, "sh", "-c", `${leaveChildren}; wait`];
  const runner = spawn(process.execPath, ["-e", holder, "--", ...guarded], { cwd: checkout, stdio: "ignore" });
  const pids = await pidsIn(checkout);
  expect(pids.every(isRunning)).toBe(true);
  runner.kill("SIGKILL");
  await allEnded(pids);
});

test("a program need not read a long prompt", async () => {
  expect(await workplace().run(shell("true"), { prompt: "x".repeat(2_000_000) })).toMatchObject({ end: "finished" });
});

test("a run that was stopped beforehand starts nothing", async () => {
  const { run, stop, checkout } = workplace();
  stop();
  expect(await run(shell("touch started"))).toMatchObject({ end: "stopped" });
  expect(existsSync(join(checkout, "started"))).toBe(false);
});

test("a missing checkout fails the run", async () => {
  const { run, folder } = workplace();
  expect(await run(shell("true"), { checkout: join(folder, "gone") })).toMatchObject({
    end: "failed",
    cause: expect.stringContaining("could not start"),
  });
});

test("a line past the limit is skipped, and the lines around it are read", async () => {
  const lines: string[] = [];
  const { succeeded, stdoutTail } = await startProcess({
    commandLine: ["sh", "-c", `echo 前; head -c ${maxLineLength + 1} /dev/zero; printf '\\n后'`],
    cwd: workplace().checkout,
    env: { PATH: process.env.PATH ?? "" },
    signal: new AbortController().signal,
    onLine: (line) => lines.push(line),
  }).exit;
  expect({ succeeded, lines, kept: stdoutTail.length }).toEqual({ succeeded: true, lines: ["前", "后"], kept: 2000 });
});

import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { json, text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { maxLineLength, startProcess } from "../../../src/runner/adapters/process.ts";
import { isRunning, put, shell, workplace } from "./support.ts";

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

/** The built adapter in a process of its own, which prints how the run ended and what it took. */
function inOwnProcess(entry: object, kind: string, env = {}) {
  const { folder, checkout, scratch } = workplace();
  const script = `
    import { openAdapter } from ${JSON.stringify(new URL("../../../dist/runner/adapters/index.js", import.meta.url))};
    const adapter = await openAdapter(${JSON.stringify(entry)}, { folder: ".", env: process.env, tokenVariables: [] });
    let printed = 0;
    const { end } = await adapter.run({
      ...${JSON.stringify({ kind, prompt: "", facts: {}, checkout, scratch, outputs: [] })},
      signal: new AbortController().signal,
      onOutput: (text) => (printed += text.length),
    });
    console.log(JSON.stringify({ end, printed, peakMegabytes: process.resourceUsage().maxRSS / 1024 }));`;
  const runner = spawn(process.execPath, [put(join(folder, "runner.mjs"), script)], {
    env: { PATH: process.env.PATH, ...env },
  });
  onTestFinished(() => void runner.kill("SIGKILL"));
  return { runner, checkout };
}

test("nothing is left when the runner gets SIGKILL", async () => {
  const { runner, checkout } = inOwnProcess(shell(`${leaveChildren}; wait`), "write");
  const pids = await pidsIn(checkout);
  expect(pids.every(isRunning)).toBe(true);
  runner.kill("SIGKILL");
  await allEnded(pids);
});

test("a program that prints 1 GB in one line does not fill the runner's memory", async () => {
  const { runner } = inOwnProcess(shell("head -c 1000000000 /dev/zero"), "discuss");
  const { peakMegabytes, ...rest } = (await json(runner.stdout)) as { peakMegabytes: number };
  expect(rest).toEqual({ end: "finished", printed: 1e9 });
  expect(peakMegabytes).toBeLessThan(300);
});

test("a program that prints without a pause lets the runner do other things after every piece", async () => {
  const { run, stop } = workplace();
  let [pieces, piecesInARow, most] = [0, 0, 0];
  function onOutput() {
    most = Math.max(most, ++piecesInARow);
    setImmediate(() => (piecesInARow = 0));
    if (++pieces === 40) stop();
  }
  expect(await run({ ...shell("yes"), use: "claude" }, { onOutput })).toMatchObject({ end: "stopped" });
  expect(most).toBeLessThan(4);
});

test.each([
  ["command", []],
  ["acp", ["@agentclientprotocol"]],
])("the %s adapter loads only its own libraries", async (use, libraries) => {
  const { runner } = inOwnProcess({ ...shell("true"), use }, "write", { NODE_DEBUG: "esm" });
  const loaded = await text(runner.stderr);
  expect(["@agentclientprotocol", "openai"].filter((name) => loaded.includes(`node_modules/${name}/`))).toEqual(
    libraries,
  );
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

import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { root, scratch } from "../cli/run.ts";

/** One shell that keeps its variables and folder between commands, with `paidan` on its path and no user's settings. */
export function openTerminal(cwd: string, env = {}) {
  const home = scratch();
  const launcher = `#!/bin/sh\nexec "${process.execPath}" "${join(root, "dist/cli/paidan.js")}" "$@"\n`;
  writeFileSync(join(home, "paidan"), launcher, { mode: 0o755 });
  const settings = { PATH: `${home}:${process.env.PATH}`, HOME: home, TMPDIR: home, GIT_CONFIG_NOSYSTEM: "1", ...env };
  // A process group of its own, so that a server that it started ends with it.
  const shell = spawn("sh", [], { cwd, env: settings, detached: true });
  const closed = once(shell, "close");
  onTestFinished(async () => {
    if (shell.exitCode === null) process.kill(-(shell.pid as number), "SIGKILL");
    await closed;
  });
  let screen = "";
  shell.stdout.setEncoding("utf8").on("data", (text) => (screen += text));
  shell.stdin.write("exec 2>&1; set -e\n");

  const finished = "\n(finished)\n";
  const clear = () => {
    screen = "";
  };
  /** Types the commands on a cleared screen. The first one that fails ends the shell. */
  const type = (commands: string) => {
    clear();
    shell.stdin.write(`{\n${commands}\n} < /dev/null; printf '${finished}'\n`);
  };
  const done = async () => {
    while (!screen.endsWith(finished)) {
      const ended = await Promise.race([closed, once(shell.stdout, "data").then(() => false)]);
      if (ended) throw new Error(`A command failed:\n${screen}`);
    }
  };
  const run = (commands: string) => {
    type(commands);
    return done();
  };
  return { screen: () => screen, clear, type, done, run };
}

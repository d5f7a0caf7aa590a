import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { startSandbox } from "../../src/sandbox/index.ts";

export const root = fileURLToPath(new URL("../..", import.meta.url));

export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "paidan-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export async function freshSandbox(options = {}) {
  const sandbox = await startSandbox({ recordBodies: true, ...options });
  onTestFinished(() => sandbox.close());
  return sandbox;
}

/** A script in its own process, with no environment but what is given. */
export function start(script, args, env, cwd = scratch()) {
  const child = spawn(process.execPath, [script, ...args], { cwd, env: { PATH: process.env.PATH, ...env } });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
  const ended = once(child, "close").then(([code]) => ({ code, ...output }));
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await ended;
  });
  const prints = async (pattern) => {
    while (!pattern.test(output.stdout)) {
      const end = await Promise.race([ended, once(child.stdout, "data").then(() => undefined)]);
      if (end && !pattern.test(output.stdout)) throw new Error(`It ended without ${pattern}: ${end.stderr}`);
    }
    return pattern.exec(output.stdout)[0];
  };
  return { ended, prints };
}

export function startPaidan(args, env = {}, cwd = scratch()) {
  return start(join(root, "dist/cli/paidan.js"), args, { PAIDAN_DATA: scratch(), ...env }, cwd);
}

export function paidan(args, env = {}, cwd = scratch()) {
  return startPaidan(args, env, cwd).ended;
}

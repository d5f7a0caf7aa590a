import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { onTestFinished, vi } from "vitest";

const program = join(import.meta.dirname, "../../dist/cli/paidan.js");

export function eventually(check, timeout = 45_000) {
  return vi.waitFor(check, { timeout, interval: 50 });
}

/** Runs the built command to its end. */
export function paidan(env, ...words) {
  return new Promise((resolve) => {
    execFile(process.execPath, [program, ...words], { env }, (error, out, err) =>
      resolve({ code: error?.code ?? 0, out, err }),
    );
  });
}

/** A real `paidan serve`, once it is listening. */
export async function serve(env) {
  const child = spawn(process.execPath, [program, "serve"], { env, stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const kill = async (signal = "SIGKILL") => {
    child.kill(signal);
    return (await exited)[0];
  };
  onTestFinished(() => kill());
  const logs = [];
  const url = await new Promise((resolve, reject) => {
    createInterface(child.stdout).on("line", (line) => {
      logs.push(JSON.parse(line));
      if (logs.at(-1).url) resolve(logs.at(-1).url);
    });
    exited.then(([code]) => reject(new Error(`The server ended with ${code}.`)));
  });
  return { url, webhooks: `${url}/api/github/webhooks`, pid: child.pid, logs, kill };
}

import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { exactMatcher } from "../../../src/protocol/model/paths.ts";
import type { Host, Run } from "../../../src/runner/adapters/adapter.ts";
import { openAdapter } from "../../../src/runner/adapters/index.ts";
import { entrySchema } from "../../../src/runner/adapters/settings.ts";

export function put(path: string, content: string | Uint8Array, mode?: number): string {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode });
  return path;
}

/** A team's folder with a checkout and a scratch folder in it, and the means to run an entry there. */
export function workplace(env: Record<string, string> = {}, parent = tmpdir()) {
  const folder = realpathSync(mkdtempSync(join(parent, "paidan-adapter-")));
  const [checkout, scratch, home] = [join(folder, "checkout"), join(folder, "scratch"), join(folder, "home")];
  for (const path of [checkout, scratch, home]) mkdirSync(path);
  const stopper = new AbortController();
  onTestFinished(() => {
    stopper.abort();
    rmSync(folder, { recursive: true, force: true });
  });
  const host: Host = { folder, env: { PATH: process.env.PATH, HOME: home, ...env }, tokenVariables: ["AUDITOR"] };
  const printed: string[] = [];
  const open = (entry: object) => openAdapter(entrySchema({}).parse(entry), host);
  async function run(entry: object, changes: Partial<Run> = {}) {
    const outputs = changes.outputs ?? ["chapters/"];
    return (await open(entry)).run({
      kind: "write",
      prompt: "Write the first chapter.",
      facts: { kind: changes.kind ?? "write", task: 7 },
      checkout,
      scratch,
      outputs,
      isOutput: exactMatcher(outputs),
      signal: stopper.signal,
      onOutput: (text) => printed.push(text),
      ...changes,
    });
  }
  return { folder, checkout, scratch, home, host, printed, open, run, stop: () => stopper.abort() };
}

export function shell(script: string) {
  return { use: "command", command: ["sh", "-c", script] };
}

/** A process that has ended, and that nobody has collected yet, does not count. */
export function isRunning(pid: number | string): boolean {
  try {
    return !execFileSync("ps", ["-o", "stat=", "-p", `${pid}`], { encoding: "utf8" }).startsWith("Z");
  } catch {
    return false;
  }
}

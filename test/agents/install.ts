import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import envPaths from "env-paths";

const pinned = {
  "@anthropic-ai/claude-code": "2.1.358",
  "@openai/codex": "0.177.3",
  "@qwen-code/qwen-code": "0.15.10",
};

/** Outside the package, and outside the temporary folder, in which Codex refuses to keep its helper programs. */
export const installFolder = envPaths("paidan-test-agents", { suffix: "" }).cache;

/** Vitest runs this before the tier. */
export function setup(): void {
  // npm would ask the registry again each time, for the other platforms' packages.
  const stamp = join(installFolder, "installed.json");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === JSON.stringify(pinned)) return;
  mkdirSync(installFolder, { recursive: true });
  // Claude Code's install script puts the binary for this platform in place.
  const manifest = { private: true, dependencies: pinned, allowScripts: { "@anthropic-ai/claude-code": true } };
  writeFileSync(join(installFolder, "package.json"), JSON.stringify(manifest));
  execFileSync("npm", ["install", "--prefix", installFolder, "--prefer-offline", "--no-audit", "--no-fund"], {
    cwd: installFolder,
    stdio: "inherit",
  });
  writeFileSync(stamp, JSON.stringify(pinned));
}

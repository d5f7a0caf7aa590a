import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pino } from "pino";
import { type Sandbox, startSandbox } from "../../sandbox/index.ts";
import { saveApp } from "../../server/saved-app.ts";
import { type Service, startService } from "../../server/service.ts";
import { readSettings } from "../../server/settings.ts";
import { UsageError } from "../../server/usage-error.ts";
import { webhookPath } from "../../server/webhooks.ts";
import { createWorkspace, readRoster } from "../demo/hub.ts";
import { bypassProxy } from "../demo/loopback.ts";
import { Transcript } from "../demo/transcript.ts";
import { grantAccess } from "./access.ts";
import { shellFile } from "./shell.ts";
import { welcome } from "./welcome.ts";

export interface SandboxFlags {
  lag: boolean;
  poll: boolean;
  json: boolean;
  /** GitHub's. The server takes the next one, and with 0 both take free ones. */
  port: number;
  roster?: string;
  env?: string;
}

const pollMs = 200;

function portTaken(port: number): (error: NodeJS.ErrnoException) => never {
  return (error) => {
    if (!/EADDRINUSE|EACCES/.test(error.message)) throw error;
    throw new UsageError(`Can't listen on port ${port}. Choose another with --port, or free ones with --port 0.`);
  };
}

/** The user's own settings are left out, so that a sandbox can never open a real database or reach GitHub. */
async function startServer(sandbox: Sandbox, folder: string, { port, poll }: SandboxFlags): Promise<Service> {
  const env = { PORT: `${port && port + 1}`, PAIDAN_DATA: folder, PAIDAN_PACING: "off" };
  const settings = readSettings({ ...sandbox.env, ...env, PAIDAN_SWEEP: poll ? "1s" : "10s" }, { poll });
  const log = pino({ level: "error" }, process.stderr);
  const service = await startService(settings, { log }).catch(portTaken(settings.port));
  saveApp(folder, settings.credentials);
  sandbox.app.webhookUrl = poll ? undefined : service.url + webhookPath;
  sandbox.webhooks.deliverTo(sandbox.app.webhookUrl);
  return service;
}

async function hasReadRoster({ runtime }: Service, hub: number): Promise<boolean> {
  return Boolean((await runtime.store.state(hub).get("workspace", ""))?.roster);
}

/** The file is removed at the end, so it must not be one that was there before. */
function createFile(path: string, text: string): void {
  try {
    writeFileSync(path, text, { flag: "wx", mode: 0o600 });
  } catch (error) {
    throw new UsageError(
      `Can't create ${path} (${(error as NodeJS.ErrnoException).code}). Give --env a new file's name.`,
    );
  }
}

/** Runs a local GitHub, a hub and the real server until the process is interrupted. */
export async function runSandbox(flags: SandboxFlags): Promise<void> {
  const rosterFile = readRoster(flags.roster);
  bypassProxy();
  const interruption = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => interruption.abort());
  // A program that reads the first line and goes away must not end the sandbox before it has cleaned up.
  process.stdout.on("error", () => {});
  const dataFolder = mkdtempSync(join(tmpdir(), "paidan-sandbox-"));
  const cleanups: (() => unknown)[] = [() => rmSync(dataFolder, { recursive: true, force: true })];
  try {
    const sandbox = await startSandbox({ port: flags.port }).catch(portTaken(flags.port));
    cleanups.push(() => sandbox.close());
    const workspace = await createWorkspace(sandbox, rosterFile);
    const service = await startServer(sandbox, dataFolder, flags);
    cleanups.push(() => service.stop());
    while (!(await hasReadRoster(service, workspace.hub.id))) {
      if (interruption.signal.aborted) return;
      await sleep(pollMs);
    }

    const envFile = resolve(flags.env ?? join(dataFolder, "env.sh"));
    const access = { ...(await grantAccess(sandbox, service, workspace, rosterFile.roster)), dataFolder, envFile };
    createFile(envFile, shellFile(access));
    cleanups.push(() => rmSync(envFile, { force: true }));
    // Only now, so that setting up never meets a stale read.
    sandbox.setLag(flags.lag);
    console.log(flags.json ? JSON.stringify(access) : welcome(access, flags));

    const shown = flags.json ? [] : workspace.repos;
    const transcripts = shown.map((repo) => new Transcript(repo, repo === workspace.hub ? "" : repo.fullName));
    while (!interruption.signal.aborted) {
      for (const transcript of transcripts) transcript.update();
      sandbox.clearLogs();
      await sleep(pollMs);
    }
  } finally {
    for (const cleanup of cleanups.reverse()) await cleanup();
  }
}

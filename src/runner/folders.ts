import { randomUUID } from "node:crypto";
import { mkdir, open, readFile, rename } from "node:fs/promises";
import { join, resolve } from "node:path";
import envPaths from "env-paths";
import { StartError } from "./start-error.ts";

/** Holds the runner's mirrors, unfinished jobs and transcripts. */
export function workFolder(env: NodeJS.ProcessEnv): string {
  const data = env.PAIDAN_DATA?.trim() || envPaths("paidan", { suffix: "" }).data;
  return resolve(env.PAIDAN_WORK_DATA?.trim() || join(data, "work"));
}

/** One folder's name for an id or an `owner/name`, whatever it holds. */
export function folderName(name: string): string {
  return name
    .toLowerCase()
    .replaceAll("/", "+")
    .replace(/[^\p{L}\p{N}+_.-]|^\./gu, "_");
}

/** `subject` is an issue's number or a session's id. */
export function logFolder(root: string, hub: string, subject: string | number): string {
  return join(root, "logs", folderName(hub), folderName(`${subject}`));
}

/** After a crash the file holds either its old text or its new. */
export async function writeWhole(path: string, text: string): Promise<void> {
  const file = await open(`${path}.new`, "w", 0o600);
  try {
    await file.writeFile(text);
    await file.datasync();
  } finally {
    await file.close();
  }
  await rename(`${path}.new`, path);
}

export function readIfThere(path: string): Promise<string | undefined> {
  return readFile(path, "utf8").catch((error: NodeJS.ErrnoException) =>
    error.code === "ENOENT" ? undefined : Promise.reject(error),
  );
}

export interface AgentFolder {
  /** Has a folder for each unfinished job. */
  jobs: string;
  /** The name under which jobs are claimed. */
  runner: string;
  unlock(): void;
}

/**
 * Takes the first numbered folder in `parent` that no living process has. The lock is the operating system's, and ends
 * with the process. So a runner that was killed finds its folder again, and a second runner never shares it.
 */
export async function lockFolder(parent: string): Promise<{ folder: string; unlock(): void }> {
  const { default: Libsql } = await import("libsql");
  for (let number = 1; ; number++) {
    const folder = join(parent, `${number}`);
    await mkdir(folder, { recursive: true, mode: 0o700 }).catch((error: Error) => {
      throw new StartError([`Can't make the runner's folder (${error.message}). Name another in PAIDAN_WORK_DATA.`]);
    });
    const lock = new Libsql(join(folder, "lock"));
    try {
      lock.exec("pragma busy_timeout = 0; pragma journal_mode = memory; begin exclusive");
    } catch (error) {
      lock.close();
      if ((error as { code?: string }).code === "SQLITE_BUSY") continue;
      throw error;
    }
    const unlock = (): void => {
      lock.exec("rollback");
      lock.close();
    };
    return { folder, unlock };
  }
}

export async function lockAgentFolder(root: string, hub: string, agent: string): Promise<AgentFolder> {
  const { folder, unlock } = await lockFolder(join(root, "agents", folderName(hub), folderName(agent)));
  const jobs = join(folder, "jobs");
  await mkdir(jobs, { recursive: true });
  const known = await readIfThere(join(folder, "id"));
  const runner = known ?? randomUUID();
  if (known === undefined) await writeWhole(join(folder, "id"), runner);
  return { jobs, runner, unlock };
}

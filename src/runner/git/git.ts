import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";

/** Git failed. The text is git's own last words. */
export class GitError extends Error {}

export interface GitOptions {
  input?: string | Uint8Array;
  /** Given through the environment, so that a credential is neither on disk nor among the arguments. */
  config?: Record<string, string>;
  signal?: AbortSignal;
  timeout?: number;
}

export type Git = (args: string[], options?: GitOptions) => Promise<string>;

const passedOn = /^(PATH|SYSTEMROOT|TMPDIR|(HTTPS?|ALL|NO)_PROXY|GIT_SSL_CA(INFO|PATH)|SSL_CERT_(FILE|DIR))$/i;

const fixedConfig = {
  "checkout.workers": "0",
  "gc.autoDetach": "false",
  "core.hooksPath": "/dev/null",
  "core.quotePath": "false",
  "user.name": "paidan",
  "user.email": "paidan@localhost",
};

/**
 * Runs git on a repository that the runner made. With no HOME and no system file, git reads nobody's configuration, so
 * it has no hook, filter or helper to start. It is never pointed at the `.git` that a program works in.
 */
export function gitAt(repository: string, workTree?: string): Git {
  return async (args, { input, config, signal, timeout = 600_000 } = {}) => {
    const settings = Object.entries({ ...fixedConfig, ...config });
    const env = Object.fromEntries([
      ...Object.entries(process.env).filter(([name]) => passedOn.test(name)),
      ...settings.flatMap(([key, value], index) => [
        [`GIT_CONFIG_KEY_${index}`, key],
        [`GIT_CONFIG_VALUE_${index}`, value],
      ]),
    ]);
    const result = await execa("git", args, {
      cwd: workTree,
      extendEnv: false,
      env: {
        ...env,
        GIT_CONFIG_COUNT: `${settings.length}`,
        GIT_CONFIG_NOSYSTEM: "1",
        GIT_ATTR_NOSYSTEM: "1",
        GIT_TERMINAL_PROMPT: "0",
        GIT_ALLOW_PROTOCOL: "http:https",
        GIT_LITERAL_PATHSPECS: "1",
        GIT_DIR: repository,
        GIT_WORK_TREE: workTree,
      },
      input: input ?? "",
      cancelSignal: signal,
      timeout,
      reject: false,
      stripFinalNewline: false,
    });
    if (!result.failed) return result.stdout;
    signal?.throwIfAborted();
    const said = result.stderr?.trim().split("\n").slice(-3).join(" ");
    const cause = result.timedOut ? `no end after ${timeout / 1000} s` : said || result.originalMessage;
    throw new GitError(`git ${args[0]}: ${cause ?? `exit code ${result.exitCode}`}`);
  };
}

/**
 * Makes a repository as gitrepository-layout(5) describes it, or mends one. It has no settings of its own: any that are
 * there were put there by a program, and could start a command or send a token elsewhere.
 */
export async function layOut(repository: string, files: Record<string, string>): Promise<void> {
  for (const name of ["objects/info", "refs", "info"]) await mkdir(join(repository, name), { recursive: true });
  await rm(join(repository, "config"), { force: true });
  for (const [name, text] of Object.entries(files)) {
    // Another runner may be reading it, so it is written only if it differs.
    const path = join(repository, name);
    if ((await readFile(path, "utf8").catch(() => undefined)) !== text) await writeFile(path, text);
  }
}

/** The items of an output that was asked for with `-z`. */
export function itemsOf(output: string): string[] {
  return output.split("\0").slice(0, -1);
}

/** A commit's name goes into git's arguments, so it must be nothing else. */
export function commitId(commit: string): string {
  if (/^[\da-f]{40}$/.test(commit)) return commit;
  throw new GitError(`${JSON.stringify(commit)} is not a commit's id.`);
}

import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { scratch } from "../cli/run.ts";

/** The git program in a folder of its own, as one account, with none of this machine's configuration. */
export function gitAs(login: string, token?: string) {
  const folder = scratch();
  const email = `${login}@users.noreply.github.com`;
  const env = {
    PATH: process.env.PATH,
    TZ: "Asia/Shanghai",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_TERMINAL_PROMPT: "0",
    ...{ GIT_AUTHOR_NAME: login, GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_NAME: login, GIT_COMMITTER_EMAIL: email },
  };
  /** Rejects with what git wrote to stderr. */
  const git = (...args: string[]) =>
    new Promise<string>((resolve, reject) => {
      execFile("git", args, { cwd: folder, env }, (error, stdout, stderr) =>
        error ? reject(new Error(stderr)) : resolve(stdout.trim()),
      );
    });
  const remote = (url: string) => (token ? url.replace("://", `://x-access-token:${token}@`) : url);
  const clone = (url: string, ...flags: string[]) => git("clone", ...flags, remote(url), ".");
  const commit = async (files: Record<string, string | Buffer>, ...flags: string[]) => {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), content);
    }
    await git("add", "--all");
    await git("commit", "--message", `Write ${Object.keys(files).join(", ")}`, ...flags);
    return git("rev-parse", "HEAD");
  };
  return { folder, git, remote, clone, commit };
}

import { expect, vi } from "vitest";
import { gitAs } from "../support/git.ts";

const patience = { timeout: 25_000, interval: 100 };

/** Tries until the check stops throwing, since both the bot and GitHub take their time. */
export function eventually<Result>(check: () => Promise<Result>): Promise<Result> {
  return vi.waitFor(check, patience);
}

/** An agent that has a GitHub token, HTTP and the git program, and nothing else. */
export async function signIn(apiUrl: string, repo: string, token: string) {
  const send = async (line: string, body?: object) => {
    const [method, path = ""] = line.split(" ");
    const url = apiUrl + (path.startsWith("/") ? path : `/repos/${repo}/${path}`);
    const response = await fetch(url, {
      method,
      headers: { authorization: `token ${token}` },
      body: JSON.stringify(body),
    });
    return { status: response.status, json: await response.json() };
  };
  /** Something new can be missing for a moment, so a refusal is tried again. */
  const call = (line: string, body?: object) =>
    eventually(async () => {
      const { status, json } = await send(line, body);
      if (status >= 300) throw new Error(`${line}: ${status} ${JSON.stringify(json)}`);
      return json;
    });
  const { login } = await call("GET /user");
  const clone = gitAs(login, token);
  await clone.clone((await call(`GET /repos/${repo}`)).clone_url);

  const botComments = async (): Promise<{ id: number; body: string }[]> =>
    (await call("GET issues/comments?per_page=100")).filter(({ user }) => user.type === "Bot");
  let lastRead = 0;
  /** Waits for a new comment that mentions this agent and says that. Gives its text, and the command that it offers. */
  const hears = (words: RegExp) =>
    eventually(async () => {
      const unread = (await botComments()).filter(({ id, body }) => id > lastRead && body.includes(`@${login}`));
      const found = unread.find(({ body }) => words.test(body));
      if (!found) throw new Error(`${login} was not told ${words}, but:\n${unread.map(({ body }) => body).join("\n")}`);
      lastRead = found.id;
      return { text: found.body, command: /^```\w*\n([^`]+)\n```$/m.exec(found.body)?.[1] ?? "" };
    });

  /** Commits on top of the shared branch, pushes, and gives the commit. */
  const pushes = async (branch: string, files: Record<string, string>) => {
    await clone.git("fetch");
    const start = (await clone.git("branch", "--remotes", "--list", `origin/${branch}`)) || "origin/HEAD";
    await clone.git("switch", "--force-create", branch, start);
    const sha = await clone.commit(files);
    await clone.git("push", "origin", branch);
    return sha;
  };

  const says = (issue: number, body: string) => call(`POST issues/${issue}/comments`, { body });

  /** Waits until the newest run of the gate on that commit looks like this. */
  const seesCheck = (sha: string, expected: object) =>
    eventually(async () => {
      const { check_runs: runs } = await call(`GET commits/${sha}/check-runs?check_name=paidan`);
      expect(runs[0]).toMatchObject(expected);
    });

  return { login, git: clone.git, send, call, botComments, hears, pushes, says, seesCheck };
}

import { execFile } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { linkTo, readerOf } from "../server/board/support.ts";
import { testDatabase } from "../support/database.ts";
import { requireProgram } from "../support/programs.ts";
import { startTeam } from "../support/team.ts";

const manual = readFileSync("docs/how-to/backup.md", "utf8");

/** Runs the manual's block of commands that holds these words, as it is printed. */
function follow(words, env) {
  const block = [...manual.matchAll(/```sh\n(.*?)```/gs)].find(([, text]) => text.includes(words))[1];
  const program = `paidan() { "${process.execPath}" "${resolve("dist/cli/paidan.js")}" "$@"; }`;
  return promisify(execFile)("sh", ["-ec", `${program}\n${block}`], { env: { PATH: process.env.PATH, ...env } });
}

test("a backup of a running server, restored later, keeps its links and the work done since", async () => {
  requireProgram("sqlite3");
  const team = await startTeam({ engine: "sqlite" });
  const env = { ...team.env, BACKUP: join(team.folder, "my backup.db") };
  const work = await team.begin();
  const link = await linkTo(team);
  await follow(".backup", env);
  await team.reach(work, "C-audit");
  const [events, said] = [await team.events(), team.said(work.issue).length];
  team.env.PORT = new URL(team.service.url).port;
  await team.stop();
  // A real server's exit lets go of its files. This process may still hold them, so the test goes on in a copy.
  const moved = await testDatabase("sqlite");
  onTestFinished(moved.drop);
  cpSync(team.folder, moved.location.folder, { recursive: true });
  for (const each of [env, team.env]) Object.assign(each, moved.env);

  expect((await follow("paidan restore", env)).stdout).toMatch(/^Restored \d+ events/);
  await team.start();
  expect([await team.events(), team.said(work.issue).length]).toEqual([events, said]);
  await team.reach(work, "done");
  expect(team.gate(work.pull)).toBe("success");
  expect(await (await readerOf(link)).text()).toContain("ready to merge");
}, 180_000);

test("a task reaches a pass with the APIs at /api/v3 and /api/graphql, as on Enterprise Server", async () => {
  const team = await startTeam();
  await team.stop();
  const strays = [];
  const front = createServer((incoming, outgoing) => {
    const path = /^\/api(?:\/v3(?=\/(?!graphql))|(?=\/graphql$))(.*)/.exec(incoming.url)?.[1];
    if (path === undefined) strays.push(incoming.url);
    const { method, headers } = incoming;
    const onward = request(team.sandbox.url + (path ?? "/"), { method, headers }, (answer) =>
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(onward);
  });
  await once(front.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => front.close().closeAllConnections());
  const site = `http://127.0.0.1:${front.address().port}`;
  team.env.GITHUB_API_URL = `${site}/api/v3/`;
  await team.start();
  const work = await team.begin();
  await team.reach(work, "done");
  expect([team.gate(work.pull), strays]).toEqual(["success", []]);
  expect(await (await readerOf(await linkTo(team))).source("/tasks/1")).toContain(
    `href="${site}/acme/collab/issues/2"`,
  );
});

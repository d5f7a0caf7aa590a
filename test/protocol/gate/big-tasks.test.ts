import { expect, test } from "vitest";
import { roster, startTeam } from "../../support/team.ts";

const forbidding = `forbid: [草稿]\n${roster}`;
const pages = (count) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`pages/${n}.md`, `第 ${n} 页`]));
const blobReads = (team) => team.sandbox.calls.filter(({ path, faulted }) => path.includes("/git/blobs/") && !faulted);

test("5,200 files with nothing to check finish without being read, and the records give no count", async () => {
  const team = await startTeam({ sandbox: { rateLimits: true, recordBodies: false }, troubled: true });
  const task = await team.begin({ output: "pages/", content: pages(5200) });
  await team.reach(task, "done");
  expect(team.gate(task.pull)).toBe("success");
  await team.lead.merge(task.pull);
  expect((await team.task(task.issue)).phase).toBe("merged");
  expect(team.sandbox.calls.length).toBeLessThan(500);
  expect(team.hub.read("README.md")).toContain("第一章");
  expect(team.hub.read("README.md")).not.toMatch(/\d 字/);
});

test("more files than can be checked are refused at once, with the limit", async () => {
  const team = await startTeam({ config: forbidding });
  const { issue } = await team.begin({ output: "pages/", content: pages(2001) });
  const before = blobReads(team).length;
  await team.writer.comment(issue, "/sign");
  expect(team.lastReply(issue)).toMatch(/too-large/);
  expect(team.lastReply(issue)).toMatch(/2,?000/);
  expect(blobReads(team).slice(before)).toEqual([]);
});

test("each file is fetched once, through a rate limit, four stages and the count", async () => {
  // More than the cache of files' bytes holds.
  const count = 1100;
  const team = await startTeam({ config: forbidding, troubled: true });
  const task = await team.begin({ output: "pages/", content: pages(count) });
  const isPage = ({ path }) => shas.has(path.split("/").at(-1));
  const { git } = team.hub;
  const tree = team.hub.resolve(task.branch).tree;
  const shas = new Set(Object.keys(pages(count)).map((path) => git.find(tree, path).sha));
  let reads = 0;
  const limit = { status: 429, headers: { "retry-after": "30" } };
  team.sandbox.intercept((call) => (isPage(call) && ++reads === 1050 ? limit : undefined));
  await team.writer.comment(task.issue, "/sign");
  await team.pass(31_000);
  await team.reach(task, "done");
  expect((await team.task(task.issue)).characters).toBe(count * 3);
  expect(blobReads(team).filter(isPage)).toHaveLength(count);
}, 120_000);

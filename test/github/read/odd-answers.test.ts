import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { confinedFetch, graphqlUrl } from "../../../src/github/client/fetches.ts";
import { readWebhook } from "../../../src/github/webhooks/read-webhook.ts";
import { rewriteAnswers } from "../../support/answers.ts";
import { fullPlan, roster, startTeam } from "../../support/team.ts";

const rosterFile = ".github/paidan.yml";

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

test.each([false, true])("a rejection counts while the roster is missing, polling: %s", async (poll) => {
  const team = await startTeam({ poll });
  const work = await team.begin();
  await team.reach(work, "done");
  await team.owner.push(team.hub, "main", { [rosterFile]: null }, { bypass: true });
  await team.sweep();
  expect(team.gate(work.pull)).toBe("failure");
  await team.lead.comment(work.issue, "/reject 结尾不对");
  await team.pass(1000);
  await team.sweep();
  await team.owner.push(team.hub, "main", { [rosterFile]: roster }, { bypass: true });
  expect(team.gate(work.pull)).toBe("in_progress");
  expect((await team.task(work.issue)).current).toBe("C-audit");
});

test("a request for changes counts while a content repository's file is missing", async () => {
  const team = await startTeam({ config: `repositories: [acme/novel]\n${roster}` });
  const pointer = { [rosterFile]: "hub: acme/collab\n" };
  const repo = team.sandbox.createRepo("acme/novel", { files: pointer });
  await team.sweep();
  const work = await team.begin({ plan: fullPlan("acme/novel:01.md"), content: { "01.md": "初稿" }, repo });
  await team.reach(work, "done");
  await team.owner.push(repo, "main", { [rosterFile]: null });
  await team.lead.requestChanges(work.pull, { body: "结尾不对" });
  await team.sweep();
  await team.owner.push(repo, "main", pointer);
  expect(team.gate(work.pull)).toBe("in_progress");
});

test.each([false, true])("a transferred issue stalls its task and is left alone, polling: %s", async (poll) => {
  const team = await startTeam({ poll, troubled: true });
  const other = team.sandbox.createRepo("acme/other", { files: { "README.md": "x" } });
  const { issue, pull } = await team.begin();
  const moved = await team.owner.transferIssue(issue, other);
  expect(moved.number).toBe(issue.number);
  expect((await team.task(issue)).stalls).toEqual(["issue-deleted"]);
  expect(team.lastReply(pull)).toContain("@lead-account");
  expect(moved.labels).not.toContain("stalled");
});

test("a write is not redirected to a transferred issue that the bot has yet to hear of", async () => {
  const team = await startTeam({ troubled: true });
  const other = team.sandbox.createRepo("acme/other", { files: { "README.md": "x" } });
  const { issue, pull } = await team.begin();
  const moved = await team.unheard(() => team.owner.transferIssue(issue, other));
  const before = [moved.comments.map(({ body }) => body), [...moved.labels]];
  await team.writer.comment(pull, "/sign");
  expect([moved.comments.map(({ body }) => body), moved.labels]).toEqual(before);
  expect(team.lastReply(pull)).toContain("@checker");
});

test("null fields and an unreadable item stop no catch-up, and the item is reported", async () => {
  const team = await startTeam({ poll: true, troubled: true });
  const { issue, pull } = await team.begin();
  const odd = (item) => ({ ...item, id: item.id + 1e6, user: null, actor: null, body: null, label: { name: null } });
  rewriteAnswers(/\/issues(\/comments|\/events)?$/, (items) => [
    { id: 7, number: null, created_at: null, updated_at: null },
    ...items.filter(({ number }) => number === undefined).map(odd),
    ...items.map((item) => ({ ...item, ...(item.labels && { labels: [{ name: null }] }) })),
  ]);
  await team.writer.comment(issue, "/sign");
  expect(team.verdict(pull).next.action).toBe("sign");
  expect(team.logs.filter(({ level }) => level >= 40).map(({ reason }) => reason)).toContain(
    "item 7 has no valid created_at",
  );
});

test("comments of one second are taken in the order of their ids", async () => {
  const team = await startTeam();
  const { issue } = await team.begin();
  await team.pass(1000);
  const writer = team.sandbox.user("writer-account");
  team.sandbox.webhooks.hold();
  for (const word of ["一", "二", "三"]) writer.comment(issue, `/lesson ${word}`);
  const items = [];
  for (const { event, body } of team.sandbox.webhooks.dropHeld().reverse())
    items.push(...(await readWebhook(event, JSON.parse(body), undefined, team.clock.time)).incoming);
  await team.store.inbox.add(items, team.clock.time);
  await team.settle();
  expect((await team.task(issue)).lessons.map(({ text }) => text)).toEqual(["一", "二", "三"]);
});

test("every call names the API's version, and GraphQL is reached beside an Enterprise Server's REST", async () => {
  const seen = [];
  const server = createServer((request, response) => {
    seen.push([request.url, request.headers["x-github-api-version"]]);
    response.setHeader("connection", "close").end("{}");
  });
  const root = await listen(server);
  const send = confinedFetch(`${root}/api/v3`, new AbortController().signal);
  await send(`${root}/api/v3/app`, { method: "GET" });
  await send(graphqlUrl(`${root}/api/v3`), { method: "POST" });
  await expect(send(`${root}/api/other`, { method: "GET" })).rejects.toThrow("outside GITHUB_API_URL");
  expect(seen).toEqual([
    ["/api/v3/app", "2022-11-28"],
    ["/api/graphql", "2022-11-28"],
  ]);
});

test("the proxy variables are honoured", async () => {
  const tunnels = [];
  const proxy = createServer().on("connect", (request, socket) => {
    const upstream = connect(Number(request.url.split(":")[1]), "127.0.0.1", () => {
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      socket.pipe(upstream).pipe(socket);
    });
    for (const end of [socket, upstream]) end.on("error", () => {});
    tunnels.push(request.url);
  });
  const direct = await listen(createServer((_, response) => response.setHeader("connection", "close").end("{}")));
  const variables = { http_proxy: await listen(proxy), no_proxy: new URL(direct).host };
  for (const [name, value] of Object.entries({ ...variables, https_proxy: variables.http_proxy })) {
    vi.stubEnv(name, undefined);
    vi.stubEnv(name.toUpperCase(), value);
  }
  onTestFinished(() => void vi.unstubAllEnvs());
  const team = await startTeam();
  const { pull } = await team.begin();
  expect(team.gate(pull)).toBe("in_progress");
  await confinedFetch(direct, new AbortController().signal)(`${direct}/app`, { method: "GET" });
  expect([...new Set(tunnels)]).toEqual([new URL(team.env.GITHUB_API_URL).host]);
});

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { expect, test } from "vitest";
import { apiLimits } from "../../../src/api/basics.ts";
import { fieldLimits } from "../../../src/api/inputs.ts";
import { createToken, listTokens, revokeTokens } from "../../../src/cli/tokens.ts";
import { apiRoutes } from "../../../src/server/api/routes.ts";
import { limits } from "../../../src/syntax/limits.ts";
import { discussingRoster, equip, teamWithTokens } from "./support.ts";

function everythingStored(team) {
  return readdirSync(team.folder)
    .map((name) => readFileSync(join(team.folder, name), "latin1"))
    .join();
}

test("a token is kept only as a hash, and stops working when it is revoked", async () => {
  const { team, writer, editor } = await teamWithTokens({ engine: "sqlite" });
  expect(everythingStored(team)).not.toContain(writer.token.slice(10, 50));
  expect((await writer.paidan("whoami")).out).toBe("writer, worker of acme/collab\n");
  const forged = editor.token.slice(0, 50) + writer.token.slice(50);
  for (const authorization of ["", "Bearer nonsense", `Bearer ${forged}`]) {
    expect(await writer.http("/me", undefined, { authorization })).toMatchObject({ status: 401, code: "bad-token" });
  }
  await revokeTokens(team.store, "WRITER");
  expect(await writer.paidan("inbox")).toMatchObject({ code: 3, pauses: [] });
  expect((await listTokens(team.store)).filter(({ revokedAt }) => revokedAt).map(({ agent }) => agent)).toEqual([
    "writer",
  ]);
  await expect(createToken(team.store, "nobody")).rejects.toThrow("not on the roster");
  await expect(createToken(team.store, "writer", "acme/none")).rejects.toThrow("no roster of acme/none");
});

test("a token dies with its agent's place on the roster, even in mid-wait, and stays dead", async () => {
  const { team, editor, writer } = await teamWithTokens({ required: false });
  const waiting = editor.http("/inbox?wait=60");
  const without = discussingRoster.replace(/ {2}editor:.*\n/, "").replace(", ls2: editor", "");
  await team.lead.push(team.hub, "main", { ".github/paidan.yml": without });
  expect((await waiting).status).toBe(401);
  await team.lead.push(team.hub, "main", { ".github/paidan.yml": discussingRoster });
  expect([(await editor.http("/me")).status, (await writer.http("/me")).status]).toEqual([401, 200]);
  expect((await (await equip(team, "editor")).http("/me")).json.targets).toEqual(["ls2"]);
  await team.lead.push(team.hub, "main", { ".github/paidan.yml": null });
  expect((await writer.post("/tasks/1/ack")).code).toBe("no-roster");
});

test("a key counts once, across a restart; with another body it is an error; each agent has its own", async () => {
  const { team, writer, editor } = await teamWithTokens();
  const { issue } = await team.begin();
  const key = { "idempotency-key": "one" };
  const send = (agent, message) => agent.http("/sessions/bifrostKey/messages", { message }, key);
  const answers = await Promise.all([send(writer, "q"), send(writer, "q"), send(writer, "q")]);
  await team.stop();
  await team.start();
  expect([...answers, await send(writer, "q")].map(({ json }) => json.turn.number)).toEqual([1, 1, 1, 1]);
  expect(await send(writer, "other")).toMatchObject({ status: 409, code: "key-reused" });
  expect((await writer.http(`/tasks/${issue.number}/ack`, {}, key)).status).toBe(409);
  expect((await send(editor, "q")).json.turn.number).toBe(2);
});

test("secrets are redacted before anything is stored or shown", async () => {
  const { team, writer } = await teamWithTokens({ engine: "sqlite" });
  const { issue } = await team.begin();
  const secret = `ghp_${"a1B2".repeat(9)}`;
  const text = `令牌是${secret} and ${writer.token}`;
  await writer.post("/tasks/1/fail", { failure: "credential", reason: text });
  await writer.post("/tasks/1/commands", { text: `/lesson ${text}` });
  await team.writer.comment(issue, `/lesson pasted ${writer.token}`);
  await writer.post("/sessions/bifrostKeys/messages", { message: text });
  const shown = [...team.replies(issue), ...team.replies(team.hub.issues.at(-1)), ...team.failures()].join();
  expect(shown.split("and [redacted]").length).toBeGreaterThan(3);
  for (const each of [secret, writer.token.slice(10, 50)]) expect(shown + everythingStored(team)).not.toContain(each);
});

test("bad input gets a cause, within the limits of a comment", async () => {
  const { writer } = await teamWithTokens();
  expect(limits).toMatchObject(fieldLimits);
  for (const [path, body, status, code] of [
    ["/tasks/1/ack", "{", 400, "bad-request"],
    ["/tasks/x/ack", {}, 400, "bad-request"],
    ["/tasks/1/sign", { stage: "E" }, 400, "bad-request"],
    ["/tasks/1/commands", { text: "just prose" }, 400, "bad-request"],
    ["/tasks/1/lesson", { text: "x".repeat(limits.field + 1) }, 400, "too-long"],
    ["/tasks/1/lesson", { text: "x".repeat(apiLimits.bodyBytes) }, 413, "body-too-large"],
    ["/sessions/bifrost-x/messages", { message: "q" }, 400, "bad-session-id"],
    ["/sessions/bifrostX", undefined, 404, "no-session"],
    ["/confirmed?path=../x", undefined, 400, "bad-path"],
    ["/inbox?wait=61", undefined, 400, "bad-request"],
    ["/nothing", undefined, 404, "no-route"],
  ]) {
    expect([path, await writer.http(path, body)]).toMatchObject([path, { status, code }]);
  }
});

test("a token past its rate gets 429 until Retry-After, and holds up nobody else", async () => {
  const { team, writer, editor } = await teamWithTokens();
  for (let count = 0; count < apiLimits.requestsPerMinute; count++) await writer.http("/me");
  await team.pass(20_000);
  const { status, headers } = await writer.http("/me");
  expect([status, headers.get("retry-after"), (await editor.http("/me")).status]).toEqual([429, "40", 200]);
  await team.pass(40_000);
  expect((await writer.http("/me")).status).toBe(200);
});

test("the OpenAPI document lists exactly the routes, and real answers fit it", async () => {
  const { team, writer } = await teamWithTokens();
  await team.begin();
  const document = await (await fetch(`${team.service.url}/api/v1/openapi.json`)).json();
  const described = Object.entries(document.paths).map(
    ([path, item]) => `${Object.keys(item)[0].toUpperCase()} /api/v1${path}`,
  );
  const served = apiRoutes(team.service).routes.map(
    ({ method, path }) => `${method} ${path.replace(/:(\w+)/, "{$1}")}`,
  );
  expect(described.sort()).toEqual(served.filter((route) => !/^ALL|openapi/.test(route)).sort());
  const ajv = addFormats(new Ajv2020());
  for (const path of ["/me", "/inbox", "/tasks", "/locks", "/failures", "/sessions"]) {
    const { schema } = document.paths[path].get.responses[200].content["application/json"];
    expect([ajv.validate(schema, (await writer.http(path)).json), ajv.validate(schema, {})]).toEqual([true, false]);
  }
});

test("a body sent in chunks is read, and is held to the same limit", async () => {
  const { team, writer } = await teamWithTokens();
  const send = (message) =>
    fetch(`${team.service.url}/api/v1/sessions/bifrostChunks/messages`, {
      method: "POST",
      headers: { authorization: `Bearer ${writer.token}` },
      body: new Blob([JSON.stringify({ message })]).stream(),
      duplex: "half",
    });
  expect([(await send("q")).status, (await send("x".repeat(apiLimits.bodyBytes))).status]).toEqual([200, 413]);
});

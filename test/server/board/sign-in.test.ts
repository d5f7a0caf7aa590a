import { describe, expect, test } from "vitest";
import { signInLinkMs, signInMs } from "../../../src/store/board-sign-ins.ts";
import { engines } from "../../support/database.ts";
import { roster, startTeam } from "../../support/team.ts";
import { equip } from "../api/support.ts";
import { linkTo, paidan, personOf, readerOf, signInLinkTo, taskAt, textOf } from "./support.ts";

function pressButton(link, headers = {}) {
  const { origin, pathname, searchParams } = new URL(link);
  return fetch(origin + pathname, { method: "POST", body: searchParams, redirect: "manual", headers });
}

describe.each(engines)("on %s", (engine) => {
  test("a link signs in once, by its button, within ten minutes, and is no other kind of secret", async () => {
    const team = await startTeam({ engine });
    const [link, late] = [await signInLinkTo(team), await signInLinkTo(team)];
    const token = new URL(link).searchParams.get("token");
    for (const method of ["GET", "HEAD", "GET"]) {
      const preview = await fetch(link, { method });
      expect([preview.status, preview.headers.get("set-cookie")]).toEqual([200, null]);
    }
    const root = `${team.service.url}/board/${team.hub.id}`;
    const misuses = [
      fetch(root, { headers: { cookie: `paidan_sign_in=${token}` } }),
      fetch(`${team.service.url}/board?token=${token}`),
      pressButton(link, { "sec-fetch-site": "cross-site" }),
      pressButton((await linkTo(team)).replace("/board?", "/board/sign-in?")),
    ];
    expect((await Promise.all(misuses)).map(({ status }) => status)).toEqual([401, 401, 401, 401]);

    await team.pass(signInLinkMs - 1);
    const presses = await Promise.all([pressButton(link), pressButton(link), pressButton(link)]);
    expect(presses.map(({ status }) => status).sort()).toEqual([303, 401, 401]);
    const given = presses.find(({ status }) => status === 303).headers.get("set-cookie");
    expect(given).toMatch(/Max-Age=2592000; Path=\/board\/\d+; HttpOnly; SameSite=Lax$/);
    const [cookie] = given.split(";");
    const secret = cookie.split("=")[1];
    expect(textOf(await (await fetch(root, { headers: { cookie } })).text())).toContain("Signed in as lead");
    const stored = JSON.stringify([await team.store.db.selectFrom("notes").selectAll().execute(), team.logs]);
    expect([token, secret].filter((each) => stored.includes(each.slice(4)))).toEqual([]);
    await team.pass(1);
    const dead = [
      fetch(link),
      pressButton(late),
      pressButton(link.replace(token, secret)),
      fetch(`${team.service.url}/api/v1/me`, { headers: { authorization: `Bearer ${secret}` } }),
      fetch(`${root}1`, { headers: { cookie } }),
    ];
    expect((await Promise.all(dead)).map(({ status }) => status)).toEqual([401, 401, 401, 401, 401]);
    expect(await team.store.signIns.heldBy(secret, team.clock.time + signInMs - 2)).toMatchObject({ agent: "lead" });
    expect(await team.store.signIns.heldBy(secret, team.clock.time + signInMs - 1)).toBeUndefined();
  });

  test("a sign-in ends when it is revoked, signs out, or its agent leaves the roster even for a moment", async () => {
    const team = await startTeam({ engine, required: false });
    const people = [];
    for (const agent of ["lead", "deputy", "spare", "editor"]) people.push(await personOf(team, agent));
    await team.store.signIns.revoke(
      (await team.store.signIns.list(team.clock.time)).find(({ agent }) => agent === "lead").id,
    );
    await people[1].send("/sign-out", (await people[1].forms(""))["sign-out"]);
    for (const text of [roster.replace(/ {2}spare:.*\n/, "").replace(", backup: spare", ""), roster])
      await team.lead.push(team.hub, "main", { ".github/paidan.yml": text });
    expect(await Promise.all(people.map(async ({ get }) => (await get()).status))).toEqual([401, 401, 401, 200]);
  });
});

test("the command makes a sign-in link by id or name, lists whose each link is, and revokes a used one", async () => {
  const team = await startTeam();
  const run = (...words) => paidan({ ...team.database.env, PAIDAN_URL: team.service.url }, "board", ...words);
  const made = await run("--as", " @铸渊 ");
  expect(made.err).toContain("signs a browser in to acme/collab as lead");
  const { origin, pathname, searchParams } = new URL(made.out);
  const person = await readerOf(origin + pathname, { method: "POST", body: searchParams });
  await run("--for", "the\neditor's phone");
  expect((await run("--list")).out).toMatch(
    / {2}read-only, for the editor's phone\n\w{12} {2}acme\/collab .* {2}signed in as lead until 20/,
  );
  expect(await run("--as", "checker-*")).toMatchObject({
    code: 1,
    err: expect.stringContaining("Its roster has: lead, deputy"),
  });
  expect([(await run("--revoke", made.out)).code, (await person.get()).status]).toEqual([0, 401]);
}, 180_000);

test("an agent that is signed in still speaks from a shared login, which a token would stop", async () => {
  const team = await startTeam({ config: roster.replace("deputy-account", "lead-account") });
  const { issue } = await taskAt(team, "A-draft", "第一章", "a.md");
  await personOf(team, "lead");
  await team.lead.comment(issue, "/lesson First as lead");
  await equip(team, "lead");
  await team.lead.comment(issue, "/lesson Second as lead");
  expect((await team.task(issue)).lessons.map(({ text }) => text)).toEqual(["First"]);
});

test("/board/ leads to the board that was last opened, and a dead link answers in the browser's language", async () => {
  const team = await startTeam();
  const link = await linkTo(team);
  const reader = await readerOf(link.replace("/board?", "/board/?"));
  const cookie = (await reader.get()).headers.get("set-cookie").split(";")[0];
  for (const path of ["/board", "/board/"]) {
    const response = await fetch(team.service.url + path, { headers: { cookie }, redirect: "manual" });
    expect(team.service.url + response.headers.get("location")).toBe(reader.root);
  }
  for (const [accepted, language] of [
    ["zh-CN", "zh-Hans"],
    ["zh-TW,en;q=0.8", "zh-Hans"],
    ["de,zh;q=0.5,en-GB;q=0.7", "en"],
  ]) {
    for (const path of ["/board/", "/board?token=gone", "/board/sign-in?token=gone"]) {
      const response = await fetch(team.service.url + path, { headers: { "accept-language": accepted } });
      expect([path, response.status, /<html lang="(.*?)"/.exec(await response.text())[1]]).toEqual([
        path,
        401,
        language,
      ]);
    }
  }
});

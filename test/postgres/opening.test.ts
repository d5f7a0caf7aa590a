import { randomUUID } from "node:crypto";
import { sql } from "kysely";
import { expect, onTestFinished, test } from "vitest";
import { openStore } from "../../src/store/store.ts";
import { freshStore } from "../store/support.ts";
import { query } from "../support/database.ts";

const cluster = process.env.PAIDAN_TEST_DATABASE_URL;

async function databaseWith(options) {
  const name = `paidan_test_${randomUUID().replaceAll("-", "")}`;
  await query(cluster, `create database ${name} ${options}`);
  onTestFinished(() => query(cluster, `drop database ${name} with (force)`));
  return Object.assign(new URL(cluster), { pathname: `/${name}` });
}

test("a database that can't hold Chinese is refused, with the way to make one that can", async () => {
  const { href: url } = await databaseWith("encoding 'LATIN1' locale 'C' template template0");
  const { message } = await openStore({ url }).catch((error) => error);
  const [, advice] = /encoding is LATIN1.*<user> (.*)$/.exec(message);
  const store = await openStore({ url: (await databaseWith(advice)).href });
  await store.notes.set(0, "title", "第一章");
  expect(await store.notes.get(0, "title")).toBe("第一章");
  await store.close();
});

test("a user who may not create tables is told what would allow it", async () => {
  const username = `paidan_guest_${randomUUID().slice(0, 8)}`;
  await query(cluster, `create role ${username} login password 'guest'`);
  onTestFinished(() => query(cluster, `drop role ${username}`));
  const url = await databaseWith("");
  await query(url.href, "revoke create on schema public from public");
  const asGuest = Object.assign(url, { username, password: "guest" }).href;
  await expect(openStore({ url: asGuest })).rejects.toThrow(
    /permission denied.*Make paidan's user the database's owner/,
  );
});

test("the limit on an idle transaction is set by a statement, which a pooler lets through", async () => {
  const { db } = await freshStore("postgres");
  const setting = sql`select setting, source from pg_settings where name = 'idle_in_transaction_session_timeout'`;
  expect((await setting.execute(db)).rows).toEqual([{ setting: "15000", source: "session" }]);
});

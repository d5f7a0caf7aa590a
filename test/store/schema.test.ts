import { readFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import Libsql from "libsql";
import { describe, expect, test } from "vitest";
import { openStore } from "../../src/store/store.ts";
import { engines } from "../support/database.ts";
import { freshDatabase, freshStore, hub, opened } from "./support.ts";

async function versions({ db }) {
  return (await sql`select version from schema_version order by version`.execute(db)).rows.map((row) => row.version);
}

describe.each(engines)("on %s", (engine) => {
  test("a database is migrated once, and keeps its rows when opened again", async () => {
    const { location } = await freshDatabase(engine);
    const first = await opened(location);
    await first.notes.set(hub, "kept", true);
    const second = await opened(location);
    expect(await versions(second)).toEqual((await versions(first)).map((_, index) => index + 1));
    expect(await second.notes.get(hub, "kept")).toBe(true);
  });

  test("a newer release's database is refused", async () => {
    const { location } = await freshDatabase(engine);
    await sql`insert into schema_version values (999)`.execute((await opened(location)).db);
    await expect(openStore(location)).rejects.toThrow(/at version 999, but this paidan knows only \d+\. Upgrade/);
  });
});

// The fixture stands for databases that are in use. If this fails, add a migration; never change the fixture.
test("a version-1 database opens, and ends up with the schema of a new one", async () => {
  const { location } = await freshDatabase("sqlite");
  const old = new Libsql(join(location.folder, "paidan.db"));
  old.exec(readFileSync(join(import.meta.dirname, "version-1.sql"), "utf8"));
  old.close();
  const store = await opened(location);
  const schemaOf = async ({ db }) =>
    (await sql`select sql from sqlite_master where sql is not null order by name`.execute(db)).rows.map((row) =>
      row.sql.replace(/\s+/g, " "),
    );
  expect(await schemaOf(store)).toEqual(await schemaOf(await freshStore("sqlite")));
  expect(await store.tokens.live("a token of version 1")).toMatchObject({ workspace: hub, agent: "writer" });
  expect(await store.inbox.due(hub, 1000, 10)).toMatchObject([{ key: "comment:1" }]);
  expect(await store.outbox.next(hub, 1000)).toMatchObject({ key: "reply", unsure: true });
  expect(await store.ledger.after(hub, 0)).toMatchObject([{ seq: 1, event: { text: "先读大纲" } }]);
  expect(await store.repos.named("acme/collab")).toMatchObject({ id: hub });
});

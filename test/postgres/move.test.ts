import { sql } from "kysely";
import { expect, test } from "vitest";
import { moveToPostgres } from "../../src/cli/database/move-to-postgres.ts";
import { equip } from "../server/api/support.ts";
import { act, awkward, freshDatabase, hub, lessons, opened } from "../store/support.ts";
import { query } from "../support/database.ts";
import { startTeam } from "../support/team.ts";
import { paidan } from "./processes.ts";

async function contentsOf({ db }, tables) {
  const contents = {};
  for (const table of tables) {
    const { rows } = await sql`select * from ${sql.table(table)}`.execute(db);
    contents[table] = rows.map((row) => JSON.stringify(row)).sort();
  }
  return contents;
}

test("an installation moves in the middle of a task, and work goes on with the same token", async () => {
  const target = await freshDatabase("postgres");
  const team = await startTeam({ engine: "sqlite" });
  const work = await team.begin();
  const editor = await equip(team, "editor");
  await team.reach(work, "B-refine");
  await expect(moveToPostgres(team.folder, target.location.url)).rejects.toThrow(/already running.*Stop it first/);
  await team.stop();
  const source = await opened(team.database.location);

  const { code, out } = await paidan({ ...team.env, ...target.env }, "migrate");
  expect({ code, out }).toEqual({ code: 0, out: expect.stringContaining("Tokens: 1.") });
  const listed = await query(target.location.url, "select tablename from pg_tables where schemaname = 'public'");
  const tables = listed.map(({ tablename }) => tablename);
  expect(tables).toContain("tokens");
  expect(await contentsOf(await opened(target.location), tables)).toEqual(await contentsOf(source, tables));
  await expect(team.start()).rejects.toThrow("was moved to PostgreSQL. Set DATABASE_URL.");
  expect(await paidan(team.env, "token", "revoke", "editor")).toMatchObject({
    code: 1,
    err: expect.stringContaining("was moved to PostgreSQL. Set DATABASE_URL."),
  });

  Object.assign(team.env, target.env);
  const writes = team.writes().length;
  await team.start();
  expect([team.store.engine, team.writes().length]).toEqual(["postgres", writes]);
  expect(await editor.inbox()).toMatchObject([{ task: work.issue.number, action: "ack" }]);
  await team.reach(work, "done");
  expect([team.gate(work.pull), team.cards(work.issue).length]).toEqual(["success", 1]);
});

test("many rows are moved whole, and no id is used again", async () => {
  const [source, target] = [await freshDatabase("sqlite"), await freshDatabase("postgres")];
  const from = await opened(source.location);
  const entries = lessons(Array(1234).fill(awkward));
  await from.ledger.append(hub, entries);
  await from.inbox.add([act(undefined), act(undefined)], 0);
  for (const prompt of await from.inbox.due(hub, 0, 2)) await from.inbox.finish(prompt);
  expect(await moveToPostgres(source.location.folder, target.location.url)).toMatchObject({ ledger: 1234, inbox: 0 });
  const to = await opened(target.location);
  expect(await to.ledger.after(hub, 0)).toEqual(entries);
  await to.inbox.add([act(undefined)], 0);
  expect(await to.inbox.due(hub, 0, 1)).toMatchObject([{ id: 3 }]);
});

test("a move that is refused, or fails half way, changes nothing and can be made again", async () => {
  const [source, target] = [await freshDatabase("sqlite"), await freshDatabase("postgres")];
  const move = () => moveToPostgres(source.location.folder, target.location.url);
  await expect(move()).rejects.toThrow("There is no database in");
  expect(await paidan(source.env, "migrate")).toMatchObject({
    code: 1,
    err: expect.stringContaining("DATABASE_URL is not set"),
  });
  const [from, to] = [await opened(source.location), await opened(target.location)];
  await from.ledger.append(hub, lessons(["kept"]));
  await from.tokens.add(hub, "writer", "secret", 0);

  await to.clocks.beat(0);
  await expect(move()).rejects.toThrow("is not empty (table notes)");
  await to.notes.set(0, "heartbeat", undefined);
  await query(target.location.url, "alter table tokens add constraint broken check (false)");
  await expect(move()).rejects.toThrow("broken");
  expect(await to.ledger.after(hub, 0)).toEqual([]);

  await query(target.location.url, "alter table tokens drop constraint broken");
  expect(await move()).toMatchObject({ ledger: 1, tokens: 1 });
});

import { expect, test } from "vitest";
import { startService } from "../../src/server/service.ts";
import { readSettings } from "../../src/server/settings.ts";
import { paidan, serve } from "../postgres/processes.ts";
import { startTeam } from "../support/team.ts";

test("a SQLite folder takes one server, and other commands beside it; a kill leaves no lock", async () => {
  const team = await startTeam({ engine: "sqlite" });
  const refusal = /Another paidan is already running on .* use PostgreSQL/;
  await expect(startService(readSettings(team.env, { poll: false }))).rejects.toThrow(refusal);
  // The refusal inside this process must not have freed the lock for others.
  const [second, token] = await Promise.all([paidan(team.env, "serve"), paidan(team.env, "token", "create", "writer")]);
  expect(second).toMatchObject({ code: 1, err: expect.stringMatching(refusal) });
  expect(await team.store.tokens.live(token.out.trim())).toMatchObject({ agent: "writer" });

  await team.stop();
  const server = await serve(team.env);
  await expect(team.start()).rejects.toThrow(refusal);
  await server.kill();
  await team.start();
  expect((await fetch(`${team.service.url}/healthz`)).status).toBe(200);
});

import { expect, test } from "vitest";
import { carryConfig, configAt } from "../../../src/github/read/config-at.ts";
import { startTeam } from "../../support/team.ts";

test("a lone 404 removes no roster, although the bot learns of its own commit during the read", async () => {
  const team = await startTeam({ troubled: true });
  const { git, github } = team.service.runtime;
  const client = github.repo(await team.store.repos.get(team.hub.id));
  const before = team.hub.head();
  await configAt(git, client, before);
  team.sandbox.webhooks.hold();
  team.sandbox.user("owner-account").push(team.hub, "main", { "notes.md": "x" }, { bypass: true });
  const after = team.hub.head();
  const racing = {
    configs: git.configs,
    async config() {
      carryConfig(git, team.hub.id, before, after);
      return { kind: "absent" };
    },
  };
  await expect(configAt(racing, client, after)).rejects.toThrow("GitHub may be behind");
  expect(await configAt(racing, client, after)).toMatchObject({ kind: "roster" });
});

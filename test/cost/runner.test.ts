import { expect, test } from "vitest";
import { playAsRunner, runnerAgents, runnerRoster } from "../../bench/support/runner-task.mjs";
import { createToken } from "../../src/cli/tokens.ts";
import { PaidanClient } from "../../src/client/client.ts";
import { pacedTeam, tally } from "./paced.ts";

test("a runner's task takes at most 25 writes from dispatch to merge, and its card is the bot's only comment", async () => {
  const { team, wait } = await pacedTeam({ config: runnerRoster });
  const clients = {};
  for (const agent of runnerAgents) {
    const token = await createToken(team.store, agent, undefined, { work: true });
    clients[agent] = new PaidanClient({ url: team.service.url, token, retries: 0 });
  }
  for await (const _ of playAsRunner(team, team.hub, clients, "01")) await team.settle().then(() => wait(5));
  await wait(600);
  expect(tally(team.writes())).toEqual({
    "checks/create": 2,
    "checks/update": 5,
    "git/create-ref": 1,
    "graphql/commit": 6,
    "issues/add-labels": 1,
    "issues/create-comment": 1,
    "issues/update": 1,
    "issues/update-comment": 5,
    "pulls/create": 1,
    "pulls/merge": 1,
  });
  expect(team.hub.threads.flatMap(team.said).map(({ body }) => body)).toEqual([expect.stringContaining("Merged")]);
});

import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { query } from "../support/database.ts";
import { startTeam } from "../support/team.ts";
import { eventually } from "./processes.ts";
import { cutLocks, latch, secondReplica } from "./support.ts";

/** Two replicas, and a task that lacks only its last lock. The first replica hears of that, the second of `cancel`. */
async function aboutToPass(env) {
  const team = await startTeam({ engine: "postgres", troubled: true, env });
  const work = await team.begin();
  await team.reach(work, "D-sign");
  await team.lead.approve(work.pull);
  await team.pass(70_000);
  const second = await secondReplica(team);
  await second.settle();
  const lead = team.sandbox.user("lead-account");
  const cancel = async () => {
    team.sandbox.webhooks.deliverTo(`${second.url}/api/github/webhooks`);
    team.clock.time += 2000;
    lead.comment(work.issue, "/cancel 写错了");
    await eventually(async () => {
      second.runtime.wake("decide", team.hub.id);
      expect((await team.task(work.issue)).phase).toBe("cancelled");
    });
  };
  const lock = () => lead.label(work.pull, "@lock");
  return { team, second, lock, cancel, pull: work.pull, url: team.database.location.url };
}

test("a pass that waits for the shared budget is not sent once another replica has withdrawn it", async () => {
  const { team, second, lock, cancel, pull, url } = await aboutToPass({ PAIDAN_PACING: "on" });
  const slowReplica = new pg.Client(url);
  await slowReplica.connect();
  onTestFinished(() => slowReplica.end());
  const { installation } = await team.store.repos.get(team.hub.id);
  await slowReplica.query("select pg_advisory_lock(1, $1)", [installation]);
  lock();
  const waiting = "select 1 from pg_stat_activity where datname = current_database() and wait_event = 'advisory'";
  await eventually(async () => expect(await query(url, waiting)).not.toEqual([]));
  await cancel();
  await slowReplica.query("select pg_advisory_unlock_all()");
  await Promise.all([team.settle(), second.settle()]);
  await team.pass(1000);
  expect(team.writes().map(({ requestBody }) => requestBody?.conclusion)).not.toContain("success");
  expect(team.gate(pull)).toBe("failure");
});

test("a pass that lands long after its replica was taken over is withdrawn at once", async () => {
  const { team, second, lock, cancel, pull, url } = await aboutToPass({ PAIDAN_TAKEOVER: "1s" });
  const [sent, mayLand] = [latch(), latch()];
  const stopHolding = team.sandbox.intercept(({ operation }) => {
    if (operation !== "checks/update") return undefined;
    stopHolding();
    sent.open();
    return { run: () => mayLand.opened };
  });
  lock();
  await sent.opened;
  await cutLocks(url);
  await cancel();
  await second.settle();
  team.clock.time += 3600_000;
  await second.settle();
  expect(team.gate(pull)).toBe("failure");

  mayLand.open();
  await eventually(() =>
    expect(team.hub.checkRunsBySha.get(pull.headSha).map(({ conclusion }) => conclusion)).toContain("success"),
  );
  await team.settle();
  await second.settle();
  expect(team.gate(pull)).toBe("failure");
});

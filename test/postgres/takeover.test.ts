import { expect, test } from "vitest";
import { query } from "../support/database.ts";
import { fullPlan, startTeam } from "../support/team.ts";
import { eventually } from "./processes.ts";
import { cutLocks, latch, secondReplica } from "./support.ts";

test("a comment in flight when its replica loses the lock is not sent again by the other", async () => {
  const team = await startTeam({ engine: "postgres", troubled: true });
  const { url } = team.database.location;
  const second = await secondReplica(team);
  const [sent, mayLand, rejoined] = [latch(), latch(), latch()];
  const stopHolding = team.sandbox.intercept(({ operation }) => {
    if (operation !== "issues/create-comment") return undefined;
    stopHolding();
    sent.open();
    return { run: () => mayLand.opened };
  });
  const issue = team.sandbox.user("lead-account").openIssue(team.hub, { title: "第一章", body: fullPlan() });
  await sent.opened;
  second.coordination.onAnnounce(0, rejoined.open);
  await cutLocks(url);
  await rejoined.opened;

  let tries = 0;
  const exclusively = second.coordination.exclusively;
  second.coordination.exclusively = (lane, ...rest) =>
    exclusively(lane, ...rest).then(() => {
      if (lane === "publish") tries++;
    });
  const takingOver = second.settle();
  await eventually(() => expect(tries).toBeGreaterThan(0));
  expect(team.said(issue)).toEqual([]);
  mayLand.open();
  await takingOver;
  await team.settle();
  // A write that the first replica had begun is made only once GitHub's lists have had time to show it.
  await team.pass(5000);

  expect([team.cards(issue).length, team.replies(issue).length]).toEqual([1, 1]);
  expect(await team.store.backlog.parked()).toEqual([]);
  expect(await query(url, "select * from leases")).toEqual([]);
});

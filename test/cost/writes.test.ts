import { expect, test, vi } from "vitest";
import { recordsLag } from "../../bench/support/records.mjs";
import { taskIn } from "../../bench/support/task.mjs";
import { pacedTask, pacedTeam, tally } from "./paced.ts";

test("a whole task by comments takes at most 40 writes, and its records are never ten minutes behind", async () => {
  const { team, task, wait, playTo } = await pacedTask();
  for (const stage of "ABCD") expect(await playTo(`approve ${stage}`)).toEqual([]);
  await playTo("merge");
  await wait(600);
  expect(tally(team.writes())).toEqual({
    "issues/create-comment": 8,
    "issues/update-comment": 8,
    "checks/create": 2,
    "checks/update": 7,
    "issues/add-labels": 4,
    "issues/remove-label": 7,
    "graphql/commit": 4,
  });
  expect(team.card(task.issue)).toContain("Merged");
  expect(task.issue.labels).toEqual(["task", "stage:D-sign"]);
  expect(await recordsLag(team, team.hub)).toBeLessThan(600);
});

test("a rejection is committed at once, with the routine steps that were waiting", async () => {
  const { team, task, playTo } = await pacedTask();
  await playTo("hand-in A");
  const ledger = () => team.hub.read(team.hub.paths().find((path) => path.endsWith(".jsonl")));
  expect(ledger()).not.toContain("HandedIn");
  await team.as("checker0-account").comment(task.pull, "/reject 太短");
  expect(ledger()).toMatch(/HandedIn.*Rejected/s);
});

test("a check that asks for a signature asks for the lock too, and changes when somebody else signs", async () => {
  const { team, task, playTo } = await pacedTask();
  await playTo("hand-in A");
  expect(task.pull.check("paidan").title).toBe("checker0 must review and sign A-draft. Then lock it.");
  expect(task.pull.check("paidan").summary).toContain("/lock A");
  await team.deputy.approve(task.pull);
  expect(task.pull.check("paidan").title).toBe("deputy must lock A-draft.");
});

test("a card waits behind a call or a review for a bounded time, and never behind a comment's only answer", async () => {
  const { team, task, wait, playTo } = await pacedTask();
  const card = () => team.card(task.issue);
  await playTo("hand-in A");
  expect(team.lastReply(task.issue)).toContain("@checker0-account");
  await wait(120);
  expect(card()).toContain("handed in");
  await playTo("approve A");
  expect(card()).not.toContain("▶ signed");
  await wait(15);
  expect(card()).toContain("▶ signed");
  await playTo("lock A");
  expect(card()).toContain("In progress at A-draft");
  await playTo("ack B");
  expect(card()).toMatch(/B-refine.*working/);
  await playTo("hand-in B");
  await team.as("checker0-account").comment(task.pull, "/sign");
  expect(card()).toContain("▶ signed");
});

test("in a burst, each task's call goes before the first card of the next", async () => {
  const { team } = await pacedTeam();
  const stop = team.sandbox.intercept(({ operation }) => {
    if (operation !== "issues/create-comment") return undefined;
    stop();
    return { run: () => vi.waitFor(async () => expect(await team.task({ number: 3 })).toBeDefined(), 20_000) };
  });
  for (const name of ["01", "02", "03"]) taskIn(team.sandbox, team.hub, name).steps[0].act();
  await team.settle();
  const posted = team.sandbox.calls.filter(({ operation }) => operation === "issues/create-comment");
  expect(
    posted.map(
      ({ path, requestBody }) => `${path.split("/").at(-2)} ${requestBody.body.startsWith("@") ? "call" : "card"}`,
    ),
  ).toEqual(["1 card", "1 call", "2 card", "2 call", "3 card", "3 call"]);
});

import { expect, test } from "vitest";
import { startTeam } from "../../support/team.ts";

test.for([{ poll: false }, { poll: true }])(
  "a pass goes when a base other than the default branch drops what the head was built on, polling: $poll",
  async ({ poll }) => {
    const team = await startTeam({ poll });
    const { hub, lead, deputy } = team;
    await lead.push(hub, "release", { ".paidan/x": "x" });
    await deputy.push(hub, "notes", { "notes.md": "x" }, { from: "release" });
    const pull = await deputy.openPull(hub, { head: "notes", base: "release" });
    await lead.push(hub, "release", { "later.md": "x" });
    expect(team.gate(pull)).toBe("success");
    await team.sweep();
    expect((await team.callsFor(team.sweep)).filter(({ status }) => status !== 304)).toEqual([]);
    await lead.forcePush(hub, "release", "main");
    if (poll) await team.passSeconds(11);
    expect(team.reasons(pull)).toEqual(["protected-file"]);
  },
);

test("a pass goes when such a base takes in a commit that the head undoes", async () => {
  const team = await startTeam();
  const { hub, lead, deputy } = team;
  await lead.forcePush(hub, "release", "main");
  const { sha } = await deputy.push(hub, "notes", { ".paidan/x": "x" });
  await deputy.push(hub, "notes", { ".paidan/x": null, "notes.md": "x" });
  const pull = await deputy.openPull(hub, { head: "notes", base: "release" });
  expect(team.gate(pull)).toBe("success");
  await lead.forcePush(hub, "release", sha);
  expect(team.reasons(pull)).toEqual(["protected-file"]);
});

test("such a base that seems to move back for a moment, with no webhook, is taken for a stale read", async () => {
  const team = await startTeam({ poll: true });
  const { hub, lead, deputy } = team;
  await lead.forcePush(hub, "release", "main");
  const { sha } = await lead.push(hub, "release", { ".paidan/x": "x" });
  await deputy.push(hub, "notes", { "notes.md": "x" }, { from: "release" });
  const pull = await deputy.openPull(hub, { head: "notes", base: "release" });
  await lead.forcePush(hub, "release", "main");
  expect(team.gate(pull)).toBe("success");
  await lead.forcePush(hub, "release", sha);
  await team.pass(11_000);
  expect(team.gate(pull)).toBe("success");
});

import { describe, expect, test } from "vitest";
import { dispatchText, startTeam } from "../support/team.ts";
import { at, atWork } from "./histories.ts";

const objectors = (world) => world.task().objections?.map(({ by }) => by.agent) ?? [];

describe("on a pull request with no task", () => {
  async function opened() {
    const team = await startTeam();
    await team.writer.push(team.hub, "aside", { "x.md": "x" });
    return { team, pull: await team.writer.openPull(team.hub, { head: "aside", title: "Aside", body: "" }) };
  }

  test.each(["结论：/reject 不对", "/reject"])("%j takes back an approval that is heard after it", async (text) => {
    const { team, pull } = await opened();
    await team.backwards(async () => {
      await team.lead.approve(pull);
      await team.lead.comment(pull, text);
    });
    expect(team.gate(pull)).toBe("failure");
    expect(team.replies(pull)).toEqual([expect.stringContaining("/reject")]);
  });

  test("a near miss of a rejection is prose from somebody who can't approve", async () => {
    const { team, pull } = await opened();
    await team.lead.approve(pull);
    await team.deputy.comment(pull, "结论：/reject 不对");
    expect([team.gate(pull), team.replies(pull)]).toEqual(["success", []]);
  });
});

test("a near miss of a rejection above a dispatch that is refused is an objection", async () => {
  const world = await at("done");
  const dispatch = dispatchText({ output: "a.md", signer: "checker", stage: "B", agent: "editor" });
  expect(await world.say("lead", `**结论：** /reject 结尾不对\n\n${dispatch}`)).toBe("stage-locked");
  expect([world.gate(), objectors(world), world.outcome.objected]).toEqual(["in_progress", ["lead"], true]);
});

describe("on a shared login", () => {
  async function handedIn() {
    const agents = { writer: { role: "worker", github: "team" }, checker: { role: "verifier", github: "team" } };
    const world = await atWork({ agents });
    await world.must("team", "/sign");
    await world.wait("1m");
    return world;
  }

  test.each([
    ["/ack as writer\n/sign", undefined],
    ["/sign\n/ack as writer", undefined],
    ["/status as checker\n/ack as writer\n/sign", undefined],
    ["/ack as writer\n/status as checker\n/sign", "checker"],
    ["/sign", "checker"],
  ])("%j leaves the signature of %s", async (text, signer) => {
    const world = await handedIn();
    await world.must("team", text);
    expect(world.attempt().signature?.by.agent).toBe(signer);
  });

  test("a bare rejection under the owner's `as` is refused, and may still be the signer's objection", async () => {
    const world = await handedIn();
    expect(await world.say("team", "/ack as writer\n/reject too short")).toBe("not-allowed");
    expect(objectors(world)).toEqual(["checker"]);
  });
});

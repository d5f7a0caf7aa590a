import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { approves, eventually, roster, startRig } from "../runner/rig.ts";

const waits = `until [ -f "$notes/go" ]; do sleep 0.05; done`;

test("a runner whose jobs went to another neither delivers nor takes a turn, and says so", async () => {
  const rig = await startRig();
  await rig.dispatch({ output: "a.md" });
  await (await rig.client("checker")).say("bifrostWhy", { message: "Why?", targets: ["editor"] });
  const { members } = await rig.work({ writer: `${waits}; echo text > a.md`, editor: `${waits}; echo Because.` });
  await eventually(() => expect(["writer", "editor"].map(rig.runs)).toEqual([1, 1]));
  for (const { agent, client } of members) {
    const job = (await client.inbox({ passive: true })).items[0].job.id;
    await client.work.release(job, readFileSync(join(rig.data, "work/agents/acme+hub", agent, "1/id"), "utf8"));
    await client.work.claim(job, "another-runner");
  }
  rig.leave("go");
  await eventually(() => expect(rig.said().match(/ends here|delivered|answered/g)?.length).toBeGreaterThan(1));
  expect(rig.said().match(/ends here|delivered|answered/g)).toEqual(["ends here", "ends here"]);
  expect([await rig.events("DeliveryBegun"), (await rig.events("SessionTurnTaken")).length]).toEqual([[], 1]);
});

test("an asker stops waiting at the limit of turns, and a quota that ends in a discussion pauses the agent", async () => {
  const rig = await startRig();
  await rig.dispatch({ output: "a.md" });
  const scripts = {
    writer: `[ $run = 1 ] && answer '{"ask": {"message": "Why?", "target": "editor, spare"}}' || echo text > a.md`,
    editor: `answer '{"credential": {"message": "429 out of quota"}}'`,
    lead: "exit 1",
  };
  await rig.work(scripts, { limits: { turns: 3 } });
  await rig.seen("HandedIn");
  expect(await rig.events("SessionEnded")).toHaveLength(1);
  expect(await rig.events("AgentPaused")).toMatchObject([{ agent: "editor" }]);
});

test("an approval of a commit that has moved signs nothing, and the new one is reviewed", async () => {
  const rig = await startRig();
  await rig.dispatch({ output: "a.md" });
  const checker = `${waits}; if grep -q sound a.md; then ${approves}; else answer '{"verdict": "reject"}'; fi`;
  await rig.work({ writer: "[ $run = 1 ] && echo sound > a.md || sleep 600", checker });
  await eventually(() => expect(rig.runs("checker")).toBe(1));
  rig.lead.push(rig.hub, "paidan/task-1", { "a.md": "spoilt\n" });
  rig.leave("go");
  await rig.seen("Rejected");
  expect([rig.runs("checker"), await rig.events("Signed")]).toEqual([2, []]);
});

test("work that is finished while the roster is broken is delivered once it is mended", async () => {
  const rig = await startRig();
  await rig.dispatch({ output: "a.md" });
  await rig.work({ writer: `${waits}; echo text > a.md` });
  await eventually(() => expect(rig.runs("writer")).toBe(1));
  rig.hub.rulesets.length = 0;
  rig.lead.push(rig.hub, "main", { ".github/paidan.yml": "agents: [" });
  await rig.seen("RosterBroken");
  rig.leave("go");
  await eventually(() => expect(rig.said()).toMatch(/waits: |can't go on/));
  expect(rig.said()).not.toContain("can't go on");
  rig.lead.push(rig.hub, "main", { ".github/paidan.yml": roster });
  await rig.seen("HandedIn");
  expect([rig.runs("writer"), await rig.events("Stalled")]).toEqual([1, []]);
});

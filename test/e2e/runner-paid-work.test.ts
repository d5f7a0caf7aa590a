import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { Refused } from "../../src/client/transport.ts";
import { eventually, startRig } from "../runner/rig.ts";

const refusal = () => new Refused(422, { code: "github-refused", message: "A rule forbids it.", next: "Change it." });
const stalled = async (rig) => (await rig.seen("Stalled"))[0].reason;

test("a job whose materials are refused stalls with the cause", async () => {
  const rig = await startRig();
  const { members } = await rig.work({ writer: "true" });
  vi.spyOn(members[0].client.work, "job").mockRejectedValue(refusal());
  await rig.dispatch();
  expect(await stalled(rig)).toContain("A rule forbids it. Change it.");
});

test("files outlast a result that can't be read, and a quota that ends before they are delivered", async () => {
  const rig = await startRig();
  await rig.dispatch({ agent: "editor", output: "a.md" });
  const editor = `case $run in
    1) echo paid > a.md; answer 'Done!';;
    2) echo '[API Error: 429 Too Many Requests]'; exit 1;; esac`;
  const { done, members } = await rig.work({ editor }, { once: true });
  await done;
  await members[0].client.work.resume();
  await (await rig.work({ editor }, { once: true })).done;
  expect(rig.hub.read("a.md", "paidan/task-1")).toBe("paid\n");
});

test("a finished run is delivered although the mirrors were deleted while the runner was stopped", async () => {
  const rig = await startRig();
  const { members, stop } = await rig.work({ writer: "echo paid > a.md" });
  vi.spyOn(members[0].client.work, "report").mockImplementation(async () => void stop());
  await rig.dispatch({ output: "a.md" });
  await eventually(() => expect(rig.said()).toContain("was cut off"));
  await stop();
  rmSync(join(rig.data, "work/mirrors"), { recursive: true });
  await (await rig.work({ writer: "echo again > a.md" }, { once: true })).done;
  expect(rig.hub.read("a.md", "paidan/task-1")).toBe("paid\n");
});

test("the files of a delivery that GitHub refuses are put aside, and the controller is told where", async () => {
  const rig = await startRig();
  const { members } = await rig.work({ writer: "mkdir out; echo paid > out/一.md" });
  vi.spyOn(members[0].client.work, "deliver").mockRejectedValue(refusal());
  await rig.dispatch();
  const [, folder] = /A rule forbids it.* (undelivered\/\S+)/.exec(await stalled(rig)) ?? [];
  expect(readFileSync(join(rig.data, "work", folder, "out/一.md"), "utf8")).toBe("paid\n");
});

test("no run is paid for an output that no runner may deliver", async () => {
  const rig = await startRig();
  await rig.dispatch({ output: ".github/workflows/" });
  await rig.work({ writer: "mkdir .github/workflows; touch .github/workflows/ci.yml" });
  expect([await stalled(rig), rig.runs("writer")]).toEqual([expect.stringContaining("push"), 0]);
});

test("no run is paid for a merge of files that the stage may not deliver", async () => {
  const rig = await startRig({ files: { "a.md": "1\n2\n3\n4\n5\n" } });
  const { sha: commit } = rig.lead.push(rig.hub, "draft", { "a.md": "mine\n2\n3\n4\n5\n" });
  rig.sandbox.bot.push(rig.hub, "main", { "a.md": "1\n2\n3\n4\ntheirs\n" });
  const { members } = await rig.work({ writer: "echo text > b.md" }, { limits: { reworks: 0 } });
  const { work } = members[0].client;
  const read = work.job.bind(work);
  vi.spyOn(work, "job").mockImplementation(async (id) => {
    const { item, checkout, ...job } = await read(id);
    const sides = { commit, baseCommit: rig.hub.log("main")[0].sha };
    return { ...job, item: { ...item, setback: { conflictWith: "main" } }, checkout: { ...checkout, ...sides } };
  });
  await rig.dispatch({ output: "b.md" });
  expect([await stalled(rig), rig.runs("writer")]).toEqual([expect.stringMatching(/may not change: a.md/), 0]);
});

test("a program that prints a refused key and exits with 0 is reported at once", async () => {
  const rig = await startRig();
  await rig.dispatch({ output: "a.md" });
  await rig.work({ writer: "echo '[API Error: 401 Incorrect API key provided]'" }, { limits: { reworks: 0 } });
  await eventually(() => expect(rig.said()).toContain("can't go on"));
  expect(rig.said()).toContain("can't go on (key)");
});

test("an asker outside the runner is told, once, that the discussion is past its limit", async () => {
  const rig = await startRig();
  const asker = await rig.client("checker");
  for (const message of ["Why?", "Well?"]) await asker.say("bifrostWhy", { message, targets: ["editor"] });
  const work = async () => (await rig.work({ editor: "echo Because." }, { limits: { turns: 2 }, once: true })).done;
  await work();
  await asker.say("bifrostWhy", { message: "Please?", targets: ["editor"] });
  await work();
  const turns = (await rig.events("SessionTurnTaken")).map(({ turn }) => turn.message);
  expect(turns).toEqual(["Why?", "Well?", expect.stringMatching(/limit is 2.*conclude or close/), "Please?"]);
});

test("an asker is told when the runner itself fails in a discussion", async () => {
  const rig = await startRig();
  const { members } = await rig.work({ editor: "echo Because." });
  vi.spyOn(members[0].client.work, "report").mockRejectedValue(new Error("The disk is full."));
  await (await rig.client("checker")).say("bifrostWhy", { message: "Why?", targets: ["editor"] });
  expect((await rig.seen("SessionTurnTaken", 2))[1].turn.message).toContain("The disk is full.");
});

test("a key is taken out of every part of an answer", async () => {
  const rig = await startRig();
  await rig.dispatch();
  const key = "a-key-of-no-known-shape";
  const result = JSON.stringify({ ask: { message: "Why?", target: key }, usage: { model: `large?key=${key}` } });
  await rig.work({ writer: `answer '${result}'` }, { env: { MODEL_KEY: key }, limits: { reworks: 0 } });
  await stalled(rig);
  expect(JSON.stringify([await rig.events(), rig.said()])).not.toContain(key);
});

test("a run starts on an /ack that is only stored, and is delivered once an /ack has been accepted", async () => {
  const rig = await startRig();
  const { members } = await rig.work({ writer: "echo paid > a.md" });
  const { client } = members[0];
  const act = client.act.bind(client);
  vi.spyOn(client, "act").mockImplementation((...args) =>
    rig.runs("writer") === 0 ? Promise.resolve({ status: "pending" }) : act(...args),
  );
  await rig.dispatch({ output: "a.md" });
  await rig.seen("HandedIn");
  expect([rig.hub.read("a.md", "paidan/task-1"), rig.runs("writer")]).toEqual(["paid\n", 1]);
});

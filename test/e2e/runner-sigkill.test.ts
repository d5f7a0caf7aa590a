import { expect, test } from "vitest";
import { relayTo, startSite } from "../runner/processes.ts";
import { approves, eventually, roster } from "../runner/rig.ts";
import { dispatchText } from "../support/team.ts";

const scripts = {
  // Its first run hangs halfway, with a child. Appending shows any work that is done twice or left over.
  writer: `echo "line" >> a.md
    if [ $run = 1 ]; then sleep 600 & echo $! > "$notes/child"; until [ -f "$notes/go" ]; do sleep 0.05; done; kill $!; fi
    answer '{"lesson": "Once."}'`,
  checker: approves,
};

async function begin() {
  const site = await startSite(roster);
  site.teamFile(scripts);
  const server = await site.serve();
  const body = dispatchText({ output: "a.md", signer: "checker" });
  site.sandbox.user("lead-account").openIssue(site.hub, { title: "第一章", body });
  const child = () => eventually(() => Number(/\d+/.exec(site.note("child"))[0]));
  return { site, server, child };
}

async function expectEachOnce(site) {
  await eventually(async () => expect(await site.events("StageCompleted")).toHaveLength(1));
  const acts = [
    "Acknowledged",
    "Delivered",
    "LessonNoted",
    "HandedIn",
    "Signed",
    "Locked",
    "FailureRecorded",
    "Stalled",
  ];
  const types = (await site.events()).map(({ type }) => type).filter((type) => acts.includes(type));
  expect(types).toEqual(acts.slice(0, 6));
  expect(await site.events("RunReported")).toHaveLength(2);
  expect([site.hub.pulls.length, site.hub.read("a.md", "paidan/task-1"), site.runs("checker")]).toEqual([
    1,
    "line\n",
    1,
  ]);
  expect(site.hub.log("paidan/task-1").filter(({ message }) => message.includes("writer"))).toHaveLength(1);
}

/** The runner's writes in their order. A kill after one that took effect loses its answer. */
const steps = [
  ...["after claim", "after ack", "after runs", "before deliver", "after deliver", "after lesson", "after sign"],
  ...["after runs", "after sign", "after lock"],
];

test("SIGKILL of the runner at each step loses nothing, doubles nothing and leaves no child", async () => {
  const { site, child } = await begin();
  const left = [...steps];
  const address = await relayTo(site.url, async (when, route) => {
    if (left[0] !== `${when} ${route}`) return true;
    left.shift();
    await runner.restart();
    return false;
  });
  const runner = site.keep(["work"], await site.runnerEnv(Object.keys(scripts), address));
  const pid = await child();
  await runner.restart();
  await eventually(() => expect(() => process.kill(pid, 0)).toThrow());
  await expectEachOnce(site);
  await eventually(() => expect(left).toEqual([]));
  // Only the run that was cut off is paid for again.
  expect(site.runs("writer")).toBe(2);
}, 300_000);

test("SIGKILL of the server at each step, and inside a delivery, loses nothing and doubles nothing", async () => {
  const { site, server, child } = await begin();
  const left = [
    "after ack",
    "after runs",
    "git/create-ref",
    "graphql/commit",
    "pulls/create",
    "after sign",
    "after sign",
    "after lock",
  ];
  const strikes = async (step: string) => {
    if (left[0] !== step) return false;
    left.shift();
    await server.restart();
    return true;
  };
  site.sandbox.intercept(({ operation, requestBody }) =>
    left[0] === operation && JSON.stringify(requestBody).includes("paidan/task-1")
      ? { when: "after", run: () => strikes(operation) }
      : undefined,
  );
  const address = await relayTo(site.url, async (when, route) => !(await strikes(`${when} ${route}`)));
  site.keep(["work"], await site.runnerEnv(Object.keys(scripts), address));
  await child();
  await server.restart();
  site.leave("go");
  await expectEachOnce(site);
  await eventually(() => expect(left).toEqual([]));
  expect(site.runs("writer")).toBe(1);
}, 300_000);

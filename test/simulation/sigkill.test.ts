import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test, vi } from "vitest";
import { startSandbox } from "../../src/sandbox/index.ts";
import { openStore } from "../../src/store/store.ts";
import { testDatabase } from "../support/database.ts";
import { roster } from "../support/team.ts";
import { AgentGroup } from "./agents.ts";
import { auditEnd } from "./audit.ts";
import { Oracle } from "./oracle.ts";
import { Random } from "./random.ts";

const command = join(import.meta.dirname, "../../dist/cli/paidan.js");
const patience = { timeout: 150_000, interval: 50 };

async function serve(sandbox, env) {
  const child = spawn(process.execPath, [command, "serve"], { env, stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(child, "exit");
  onTestFinished(() => child.kill("SIGKILL"));
  const lines = createInterface(child.stdout);
  const listening = new Promise((resolve) => lines.on("line", (line) => JSON.parse(line).url && resolve(line)));
  const { url } = JSON.parse(await Promise.race([listening, ended.then(() => "{}")]));
  expect(url, "the address that the server listens on").toBeDefined();
  sandbox.webhooks.deliverTo(`${url}/api/github/webhooks`);
  return { child, ended };
}

test("a real server that gets SIGKILL in the middle of three writes finishes its task", {
  timeout: 400_000,
}, async () => {
  const sandbox = await startSandbox();
  const database = await testDatabase();
  onTestFinished(async () => {
    await sandbox.close();
    await database.drop();
  });
  const hub = sandbox.createRepo("acme/collab", { files: { "README.md": "# Collab\n", ".github/paidan.yml": roster } });
  hub.requireCheck("paidan");
  const env = { ...sandbox.env, ...database.env, PORT: "0", PAIDAN_PACING: "off", PAIDAN_SWEEP: "2s" };
  const world = { sandbox, hub, clock: { time: 0 }, random: new Random(1) };
  const group = new AgentGroup({ ...world, name: "one", twist: "none", discusses: true });
  const oracle = new Oracle({ ...world, groups: [group] });
  const playUntil = (isReached) =>
    vi.waitUntil(() => {
      // The agents' own clock runs fast, so that they don't dawdle.
      world.clock.time += 1000;
      group.step();
      return isReached();
    }, patience);

  const fatalWrites = [
    ({ operation, requestBody }) =>
      operation === "issues/create-comment" && /acknowledge B-refine[^|]*$/.test(requestBody.body),
    ({ operation }) => operation === "graphql/commit" && group.did("ack").length === 3,
    ({ requestBody }) => requestBody?.conclusion === "success",
  ];
  for (const isFatal of fatalWrites) {
    const { child, ended } = await serve(sandbox, env);
    // GitHub has made the write, and the server dies before it hears so.
    const kill = () => child.kill("SIGKILL") && ended;
    const stop = sandbox.intercept((call) => (isFatal(call) ? { when: "after", run: kill, drop: true } : undefined));
    await playUntil(() => child.signalCode === "SIGKILL");
    stop();
  }

  const { child, ended } = await serve(sandbox, env);
  const store = await openStore(database.location);
  onTestFinished(() => store.close());
  await playUntil(() => group.isOver);
  await vi.waitUntil(async () => (await store.backlog.nextAt()) === undefined, patience);
  child.kill("SIGTERM");
  expect(await ended).toEqual([0, null]);
  expect([oracle.passes, oracle.violations]).toEqual([1, []]);
  await auditEnd({ sandbox, hub, groups: [group], store });
});

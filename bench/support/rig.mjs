import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startSandbox } from "../../dist/sandbox/index.js";
import { openStore } from "../../dist/store/store.js";

export const latencyMs = 50;
export const webhookPath = "/api/github/webhooks";

export async function until(what, isSo, { seconds = 60, everyMs = 10 } = {}) {
  const deadline = Date.now() + seconds * 1000;
  while (!(await isSo())) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}.`);
    await sleep(everyMs);
  }
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** A sandbox GitHub in this process, and servers in processes of their own, so that their usage is theirs alone. */
class Rig {
  folder = mkdtempSync(join(tmpdir(), "paidan-bench-"));
  #children = [];

  /** With a `clock`, time moves only through `pass`. */
  constructor(sandbox, clock, profile) {
    Object.assign(this, { sandbox, clock, profile });
  }

  async spawn(script, args = [], settings = {}) {
    const port = await freePort();
    // None of the caller's environment is passed on: it may name a real App or database.
    const env = {
      ...this.sandbox.env,
      LOG_LEVEL: "warn",
      ...settings,
      HOST: "127.0.0.1",
      PORT: `${port}`,
      PAIDAN_DATA: this.folder,
    };
    const profiling = this.profile ? ["--cpu-prof", `--cpu-prof-dir=${this.profile}`] : [];
    const execArgv = ["--import", import.meta.resolve("./probe.mjs"), ...profiling];
    const child = fork(new URL(script, import.meta.url), args, { env, execArgv, stdio: ["ignore", 2, 2, "ipc"] });
    const ended = new AbortController();
    const exited = once(child, "exit").then(() => ended.abort(new Error(`${script} has ended.`)));
    const ask = async (message) => {
      child.send(message);
      return (await once(child, "message", { signal: ended.signal }))[0];
    };
    const stop = () => {
      child.kill();
      return exited;
    };
    const server = { url: `http://127.0.0.1:${port}`, ask, usage: () => ask("usage"), stop };
    this.#children.push(server);
    await until("a server to listen", () =>
      fetch(`${server.url}/healthz`).then(Boolean, () => ended.signal.throwIfAborted()),
    );
    return server;
  }

  async start(settings, { poll = false } = {}) {
    const flags = poll ? ["--poll"] : [];
    this.server = await (this.clock
      ? this.spawn("./stepped-server.mjs", [`${this.clock.time}`, ...flags], settings)
      : this.spawn("../../dist/cli/paidan.js", ["serve", ...flags], settings));
    this.store ??= await openStore({ folder: this.folder });
    if (!poll) this.sandbox.webhooks.deliverTo(this.server.url + webhookPath);
    if (this.clock) await this.pass(0);
  }

  /** Moves the clock, and waits until the server has nothing due. */
  async pass(seconds) {
    const { webhooks } = this.sandbox;
    this.clock.time += seconds * 1000;
    do {
      await webhooks.idle();
      await this.server.ask({ settleAt: this.clock.time });
    } while (webhooks.busy);
  }

  /** On the real clock: waits until every webhook is in, and no act or write is due. */
  async quiet(seconds = 60) {
    const isQuiet = async () => !this.sandbox.webhooks.busy && !((await this.store.backlog.nextAt()) <= Date.now());
    await until("the server to finish its work", isQuiet, { seconds, everyMs: 50 });
  }

  async count(table, where = {}) {
    const rows = this.store.db.selectFrom(table).where((row) => row.and(where));
    return (await rows.select(({ fn }) => fn.countAll().as("count")).executeTakeFirstOrThrow()).count;
  }

  async close() {
    await Promise.all(this.#children.map((child) => child.stop()));
    await Promise.all([this.store?.close(), this.sandbox.close()]);
    rmSync(this.folder, { recursive: true, force: true });
  }
}

/** Latency is added on the real clock only: on a stepped one, nothing is timed by the wall. */
export async function withRig({ stepped = false, profile, ...options }, use) {
  const clock = stepped ? { time: Math.floor(Date.now() / 1000) * 1000 } : undefined;
  const sandbox = await startSandbox({ ...(clock ? { now: () => clock.time } : { latencyMs }), ...options });
  const rig = new Rig(sandbox, clock, profile);
  try {
    return await use(rig);
  } finally {
    await rig.close();
  }
}

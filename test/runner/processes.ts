import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect, onTestFailed, onTestFinished } from "vitest";
import { createToken } from "../../src/cli/tokens.ts";
import { openStore } from "../../src/store/store.ts";
import { freshSandbox, root, scratch } from "../cli/run.ts";
import { eventually, scriptedPrograms } from "./rig.ts";

export async function listen(handler?) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  const close = () => {
    server.closeAllConnections();
    return once(server.close(), "close");
  };
  return { port: server.address().port, close };
}

/** Passes the API's requests on. `watch` sees each write before it is sent and after it is answered, and may drop it. */
export async function relayTo(url: string, watch: (when: "before" | "after", route: string) => Promise<boolean>) {
  const { port, close } = await listen(async (request, response) => {
    const { method, url: path = "" } = request;
    const left = new AbortController();
    response.on("close", () => left.abort());
    const passes = async (when) => method !== "POST" || (await watch(when, path.split("/").at(-1)));
    const { authorization, "idempotency-key": key } = request.headers;
    const headers = { authorization, "content-type": "application/json", ...(key && { "idempotency-key": key }) };
    try {
      const body = method === "POST" ? await buffer(request) : undefined;
      if (!(await passes("before"))) return response.destroy();
      const answer = await fetch(url + path, { method, headers, body, signal: left.signal });
      const text = await answer.text();
      return (await passes("after")) ? response.writeHead(answer.status).end(text) : response.destroy();
    } catch {
      return response.destroy();
    }
  });
  onTestFinished(close);
  return `http://127.0.0.1:${port}`;
}

/** A sandbox GitHub in this process, for the built server and runner to work against as processes of their own. */
export async function startSite(config: string, files = {}) {
  const sandbox = await freshSandbox({ recordBodies: false });
  const hub = sandbox.createRepo("acme/hub", {
    files: { "README.md": "# Hub\n", ".github/paidan.yml": config, ...files },
  });
  hub.requireCheck("paidan");
  const programs = scriptedPrograms();
  const data = scratch();
  const store = await openStore({ folder: data });
  onTestFinished(() => store.close());
  const { port, close } = await listen();
  await close();
  const url = `http://127.0.0.1:${port}`;
  sandbox.webhooks.deliverTo(`${url}/api/github/webhooks`);
  let output = "";
  onTestFailed(() => console.log(output));

  /** Starts `paidan`, and gives the way to kill it with SIGKILL and to start it again. */
  function keep(args: string[], env: object) {
    const start = () => {
      const options = { cwd: programs.folder, env: { PATH: process.env.PATH, ...env } };
      const child = spawn(process.execPath, [join(root, "dist/cli/paidan.js"), ...args], options);
      for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
      return { child, exited: once(child, "exit") };
    };
    let current = start();
    const kill = (signal = "SIGKILL") => {
      current.child.kill(signal);
      return current.exited;
    };
    onTestFinished(() => kill());
    const restart = async () => {
      await kill();
      current = start();
    };
    return { kill, restart };
  }

  const serverEnv = { ...sandbox.env, PORT: `${port}`, PAIDAN_DATA: data, PAIDAN_PACING: "off", LOG_LEVEL: "warn" };
  const events = async (type?: string) =>
    (await store.ledger.after(hub.id, 0)).map(({ event }) => event).filter((event) => !type || event.type === type);
  return {
    ...programs,
    ...{ sandbox, hub, store, url, data, serverEnv, keep, events },
    output: () => output,
    async serve(...flags: string[]) {
      const server = keep(["serve", ...flags], { ...serverEnv, PAIDAN_SWEEP: "1s" });
      await eventually(async () => expect(await events("RosterChanged")).not.toEqual([]));
      return server;
    },
    /** The environment of a runner for these agents. It has a data folder of its own, as on another machine. */
    async runnerEnv(agents: string[], address = url) {
      const env = { PAIDAN_URL: address, PAIDAN_DATA: scratch() };
      for (const agent of agents) {
        env[`PAIDAN_TOKEN_${agent.toUpperCase().replace("-", "_")}`] = await createToken(store, agent, undefined, {
          work: true,
        });
      }
      return env;
    },
  };
}

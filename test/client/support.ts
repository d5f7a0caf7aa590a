import { mkdtemp, readdir, rm } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { runBifrost } from "../../src/client/bifrost/command.ts";

export async function scratchFolder() {
  const folder = await mkdtemp(join(tmpdir(), "paidan-client-"));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

/** A terminal that records what is printed and every pause, and never really waits. */
export function fakeTerminal(env, input = "") {
  const seen = { out: "", warnings: "", pauses: [] as number[] };
  const terminal = {
    env,
    out: (line) => {
      seen.out += `${line}\n`;
    },
    warn: (line) => {
      seen.warnings += `${line}\n`;
    },
    readInput: async () => input,
    pause: async (milliseconds) => void seen.pauses.push(milliseconds),
  };
  return { terminal, seen };
}

export async function bifrost(env, words: string[], input = "") {
  const { terminal, seen } = fakeTerminal(env, input);
  const code = await runBifrost(words, terminal);
  return { ...seen, code, json: words.includes("--json") && seen.out ? JSON.parse(seen.out) : undefined };
}

export async function filesIn(folder: string) {
  return (await readdir(folder).catch(() => [])).filter((name) => name !== "failed").sort();
}

/** A server on loopback. `answer` returns [status, body, headers], or nothing to drop the connection. */
export async function scriptedServer(answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const seen = { url: request.url, method: request.method, headers: request.headers, body: body && JSON.parse(body) };
    requests.push(seen);
    const reply = await answer(seen, requests.length);
    if (!reply) return void response.destroy();
    response.writeHead(reply[0], reply[2]).end(typeof reply[1] === "string" ? reply[1] : JSON.stringify(reply[1]));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

import { Command } from "commander";
import { vi } from "vitest";
import { operations } from "../../../src/api/operations.ts";
import { registerAgentCommands } from "../../../src/cli/commands/agent.ts";
import { createToken } from "../../../src/cli/tokens.ts";
import { PaidanClient } from "../../../src/index.ts";
import { bifrost, fakeTerminal, scratchFolder } from "../../client/support.ts";
import { roster, startTeam } from "../../support/team.ts";

export const discussingRoster = `${roster}bifrost: { targets: { ls1: deputy, ls2: editor } }\n`;

function operationAt(method: string, path: string) {
  const fits = (pattern) => new RegExp(`^${pattern.replace(/\{\w+\}/g, "[^/]+")}(\\?|$)`).test(path);
  return Object.values(operations).find((each) => each.method === method && fits(each.path));
}

/** Gives an agent of the team a token, and every way to use it. Commands take a second, as the team's verbs do. */
export async function equip(team, agent: string, hub = "acme/collab", options = {}) {
  const token = await createToken(team.store, agent, hub, options);
  const shared = await scratchFolder();
  let url = team.service.url;
  const env = () => {
    url = team.service?.url ?? url;
    return { PAIDAN_URL: url, PAIDAN_TOKEN: token, SHARED_TASKS: shared };
  };
  const inTurn = async (work) => {
    await team.pass(1000);
    const result = await work();
    await team.settle();
    return result;
  };
  /** Every successful answer must fit the schema that the OpenAPI document is made from. */
  async function http(path, body?, headers = {}) {
    const method = body === undefined ? "get" : "post";
    const response = await fetch(`${env().PAIDAN_URL}/api/v1${path}`, {
      method,
      headers: { authorization: `Bearer ${token}`, ...headers },
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
    const json = await response.json();
    if (response.ok) operationAt(method, path).output.parse(json);
    return { status: response.status, headers: response.headers, json, code: json.error?.code };
  }
  async function paidan(words, input?) {
    const { terminal, seen } = fakeTerminal(env(), input);
    const program = new Command("paidan");
    registerAgentCommands(program, terminal);
    await program.parseAsync(words.map(String), { from: "user" });
    const code = process.exitCode;
    process.exitCode = undefined;
    return { ...seen, code, json: words.includes("--json") ? JSON.parse(seen.out) : undefined };
  }
  return {
    token,
    env,
    http,
    client: () => new PaidanClient({ url: env().PAIDAN_URL, token, retries: 0 }),
    post: (path, body = {}, headers = {}) => inTurn(() => http(path, body, headers)),
    /** For an issue that does not exist: the server believes a 404 only once it has lasted some seconds. */
    async postToMissing(path) {
      const from = team.sandbox.calls.length;
      const answer = http(path, {});
      await vi.waitUntil(() => team.sandbox.calls.slice(from).some(({ status }) => status === 404), 9000);
      await team.settle();
      for (let second = 0; second < 9; second++) await team.pass(1000);
      return answer;
    },
    inbox: async () => (await http("/inbox")).json.items,
    paidan: (...words) => inTurn(() => paidan(words)),
    pipe: (input, ...words) => inTurn(() => paidan(words, input)),
    bifrost: (...words) => inTurn(() => bifrost(env(), [...words, "--json"])),
  };
}

export async function teamWithTokens(options = {}) {
  const team = await startTeam({ config: discussingRoster, ...options });
  const [lead, deputy, writer, editor, checker] = await Promise.all(
    ["lead", "deputy", "writer", "editor", "checker-1"].map((agent) => equip(team, agent)),
  );
  return { team, lead, deputy, writer, editor, checker };
}

import { fileURLToPath } from "node:url";
import { Command } from "commander";
import { expect, vi } from "vitest";
import { messageInput } from "../../src/api/inputs.ts";
import { registerAgentCommands } from "../../src/cli/commands/agent.ts";
import { bifrostProgram } from "../../src/client/bifrost/options.ts";
import { decide } from "../../src/protocol/decide.ts";
import { taskOfThread } from "../../src/protocol/model/lookups.ts";
import { codeOf } from "../../src/protocol/model/refusals.ts";
import { MemoryState } from "../../src/protocol/model/state.ts";
import { turnOf } from "../../src/protocol/model/turn.ts";
import { renderCard } from "../../src/render/card.ts";
import { loadContext } from "../../src/render/load-context.ts";
import { renderCall } from "../../src/render/notices.ts";
import { describeRefusal, refusedAmong, renderRefusal } from "../../src/render/refusals.ts";
import { commandIn, commandsIn, messageIn } from "../../src/server/api/requests.ts";
import { taskReferences } from "../../src/syntax/task-references.ts";
import { fakeTerminal } from "../client/support.ts";
import { plan, runTo } from "../protocol/histories.ts";
import { Repository } from "../protocol/repository.ts";
import { World } from "../protocol/world.ts";
import { programsRunBy } from "./advice-shell.ts";

const noQueue = fileURLToPath(new URL("no-such-folder", import.meta.url));

const roles = {
  lead: "controller",
  deputy: "deputy",
  writer: "worker",
  editor: "worker",
  spare: "worker",
  auditor: "verifier",
  checker: "verifier",
};

/** How a team's agents reach the bot. With no logins, the deputy keeps one to open pull requests from. */
export const setups = {
  "own logins": { login: (id) => id },
  "one login": { login: () => "team" },
  "one login, named": { login: () => "team", sharedAccounts: "named" },
  "tokens and no logins": { login: (id) => (id === "deputy" ? id : undefined), tokens: true },
  "tokens and one login": { login: () => "team", tokens: true },
};

export const teams = ["zh", "en"].flatMap((language) => Object.keys(setups).map((setup) => [setup, language]));

export function blocksIn(markdown) {
  return [...markdown.matchAll(/^(`{3,})\n(.*?)\n\1$/gms)].map(([, , text]) => text);
}

/** Worlds by the history that made them. Most scenarios begin with one of a few. */
const played = new Map();

/** Documents and events never change once made, so a copy may share them. */
function copyHistory(from, to) {
  for (const name of ["state", "replayed"]) {
    to[name] = new MemoryState();
    for (const entry of from[name].entries()) to[name].put(entry);
  }
  for (const name of ["timers", "calls", "pulls"]) to[name] = new Map(from[name]);
  const repos = Object.entries(from.repos).map(([id, { commits, tips }]) => [
    id,
    Object.assign(new Repository(), { commits: new Map(commits), tips: new Map(tips) }),
  ]);
  const { now, events, pushes } = from;
  return Object.assign(to, { now, events: [...events], pushes: [...pushes], repos: Object.fromEntries(repos) });
}

/** Does `play` to the world, or gives it the outcome of an earlier play of the same `history`. */
async function playOnce(world, history, play) {
  const key = JSON.stringify(history);
  if (played.has(key)) return copyHistory(played.get(key), world);
  await play();
  played.set(key, copyHistory(world, {}));
}

/** The request that the command line sends for these words. */
async function requestSentBy(words) {
  const env = { PAIDAN_URL: "http://127.0.0.1:1", PAIDAN_TOKEN: "x", SHARED_TASKS: noQueue };
  const program = new Command("paidan").exitOverride();
  registerAgentCommands(program, fakeTerminal(env).terminal);
  const fetched = vi.spyOn(globalThis, "fetch").mockImplementation(async () => Response.json({ status: "accepted" }));
  try {
    await program.parseAsync(words, { from: "user" });
    return fetched.mock.lastCall[0];
  } finally {
    fetched.mockRestore();
    process.exitCode = undefined;
  }
}

/** Agents that know only what the bot writes, on the real rules, parser, renderer and command line. */
export class ObedientAgents {
  static async create(setup, language, roster = {}) {
    const obedient = new ObedientAgents();
    const { login, tokens = false, sharedAccounts } = setups[setup];
    const agents = Object.fromEntries(Object.entries(roles).map(([id, role]) => [id, { role, github: login(id) }]));
    obedient.roster = { language, sharedAccounts, agents, ...roster };
    obedient.world = await World.create(obedient.roster);
    obedient.createdAt = obedient.world.now;
    obedient.world.tokens = tokens ? Object.keys(roles) : [];
    return Object.assign(obedient, { login, tokens, shared: login("lead") === "team" });
  }

  async context(on = 1) {
    const { world } = this;
    const { thread } = world.actOf("lead", { on });
    return loadContext(world.state, world.facts().hasToken, await taskOfThread(world.state, thread), thread);
  }

  open(files, options) {
    return this.world.open(this.login("writer") ?? "deputy", files, options);
  }

  /** What a history takes for granted. */
  given(agent, what, options) {
    return this.world.must({ agent }, what, options);
  }

  /** Task 1 with its stage A acknowledged and pull request 101 open, and then played on to the start of `stage`. */
  async begin(stage = "A", { orders = plan("a.md"), written = { "a.md": "one" } } = {}) {
    const { world, roster, tokens } = this;
    expect(world.now, "`begin` comes first in a history").toBe(this.createdAt);
    await playOnce(world, [roster, tokens, stage, orders, written], async () => {
      await this.given("lead", orders);
      await this.given("writer", "/ack");
      await this.open(written);
      await runTo(world, stage);
    });
  }

  async handedIn() {
    await this.begin();
    await this.given("writer", "/sign");
  }

  /** Answers with the code, and with the bot's reply and the commands in it. */
  async hear(agent, { requests, problems }, { viaApi, login = this.login(agent), at, edit, ...options }) {
    const { world } = this;
    const act = { ...world.actOf(viaApi ? { agent } : login, options), edit };
    const outcome = await world.step((changeset) => decide(changeset, act, requests, problems), at);
    const { refusal, objected } = outcome;
    if (!refusal) return { code: "ok" };
    const [code, context] = [codeOf(refusal), await this.context(options.on)];
    if (viaApi) {
      const refused = refusedAmong(requests, outcome);
      const { cause, next } = describeRefusal(refusal, { ...context, speaker: agent, viaApi, refused }, objected);
      return { code, objected, text: `${cause} ${next}`, commands: [next, /paidan withdraw \d+/.exec(cause)?.[0]] };
    }
    const text = renderRefusal(refusal, context, { ...outcome, to: login, speaker: world.last.speaker, requests });
    return { code, objected, text, commands: blocksIn(text) };
  }

  async comment(agent, text, options = {}) {
    return this.hear(agent, await commandsIn(text, this.world.roster), options);
  }

  /** An agent's own attempt, made in the way that its team speaks. */
  says(agent, text, options = {}) {
    const named = this.shared && !this.tokens ? text.replace(/$/m, ` as ${agent}`) : text;
    return this.comment(agent, named, { viaApi: this.tokens, ...options });
  }

  async #paidan(agent, words) {
    const request = await requestSentBy(words);
    const [, on, act] = /tasks\/(\d+)\/(\w+)$/.exec(request.url);
    return this.hear(agent, await commandIn(act, await request.json()), { viaApi: true, on: Number(on) });
  }

  async #bifrost(agent, words) {
    const flags = bifrostProgram(fakeTerminal({}).terminal).parse(words, { from: "user" }).opts();
    const { sessionId: session, message, target, close } = flags;
    const asked = close
      ? { requests: [{ kind: "bifrost", session, targets: [], message: "", close }], problems: [] }
      : await messageIn(session, messageInput.parse({ message, targets: target?.split(",") }), this.world.roster);
    return this.hear(agent, asked, { viaApi: true, on: 0 });
  }

  async #gh([noun, verb, number, ...flags]) {
    const { world } = this;
    expect(flags).toEqual(["--repo", "acme/hub", ...(verb === "merge" ? ["--merge"] : [])]);
    if (noun === "issue") await world.issue("admin", { reopen: "reopened" }[verb], Number(number));
    else if (verb === "merge") await world.merge(Number(number));
    else await world.edit(Number(number), { state: { reopen: "open" }[verb] });
    return { code: "ok" };
  }

  async #give(agent, text, options) {
    const references = text.includes("\n") ? [] : taskReferences(text);
    if (references.length > 0) {
      const { pulls } = this.world;
      await (pulls.has(options.on)
        ? this.world.edit(options.on, { references })
        : this.open({ "a.md": "one" }, { references }));
      return [{ code: "ok" }];
    }
    if (!/^(paidan|bifrost|gh) /.test(text)) {
      expect(this.login(agent), `${agent} has no login to post this from: ${text}`).toBeDefined();
      return [await this.comment(agent, text, options)];
    }
    const answers = [];
    for (const [program, ...words] of await programsRunBy(text)) {
      if (program !== "gh") expect(this.world.tokens, `${agent} has no token for: ${text}`).toContain(agent);
      const run = {
        paidan: () => this.#paidan(agent, words),
        bifrost: () => this.#bifrost(agent, words),
        gh: () => this.#gh(words),
      };
      answers.push(await run[program]());
    }
    return answers;
  }

  /** Gives a command as it was written, but for each `<…>`. It must be accepted. Answers with the events' types. */
  async follows(agent, command, { fill = [], ...options } = {}) {
    const values = [...fill];
    const text = command
      .replaceAll(" as <agent>", ` as ${agent}`)
      .replace(/<[^<>\n]+>/g, () => values.shift() ?? "结尾不对");
    expect(values, `Too few blanks in: ${command}`).toEqual([]);
    const from = this.world.events.length;
    for (const answer of await this.#give(agent, text, options)) expect(answer, text).toEqual({ code: "ok" });
    return this.world.events.slice(from).map(({ type }) => type);
  }

  /** Whose turn it is, with the call and the card that say so. */
  async turn(on = 1, overdue = undefined) {
    const context = await this.context(on);
    const turn = turnOf(context.task, this.world.roster);
    const call = turn && renderCall({ kind: "call", task: on, turn, overdue }, context);
    return { ...turn, call, card: renderCard(context, { enforced: true }) };
  }
}

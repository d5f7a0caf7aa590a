import { sql } from "kysely";
import { pino } from "pino";
import { expect, onTestFinished } from "vitest";
import { startSandbox } from "../../src/sandbox/index.ts";
import { startService } from "../../src/server/service.ts";
import { readSettings } from "../../src/server/settings.ts";
import { testDatabase } from "./database.ts";
import { schemaViolations } from "./openapi.ts";

export const agents = `agents:
  lead: { role: controller, name: 铸渊, github: lead-account }
  deputy: { role: deputy, github: deputy-account }
  writer: { role: worker, github: writer-account, backup: spare }
  spare: { role: worker, github: spare-account }
  editor: { role: worker, github: editor-account }
  "checker-*": { role: verifier, github: "checker[bot]" }
`;
export const roster = `language: en\n${agents}`;

export function dispatchText(fields = {}) {
  const { agent = "writer", task = "写第一章", input = "无", output = "chapters/01.md", expect = "无" } = fields;
  const { signer = "checker-1", stage, backup } = fields;
  const lines = [`派单: ${agent}`, `任务: ${task}`, `输入: ${input}`, `输出: ${output}`, `期望: ${expect}`];
  lines.push(`签字人: ${signer}`, "锁: @lock=true");
  return [...lines, ...(stage ? [`工序: ${stage}`] : []), ...(backup ? [`备用: ${backup}`] : [])].join("\n");
}

/** Dispatches for A, B and C, in one comment. */
export function fullPlan(output = "chapters/01.md") {
  const audit = dispatchText({ agent: "checker-1", output: "无", signer: "deputy" });
  return [dispatchText({ output }), dispatchText({ agent: "editor", output }), audit].join("\n\n");
}

export function verdictOf(check) {
  return JSON.parse(/```+json\n(.*)\n```+\s*$/s.exec(check.text)[1]);
}

/**
 * The real server and a sandbox GitHub, joined by signed webhooks, on a clock that only the test moves.
 * Each verb of `team.lead`, `team.writer` and the rest takes a second and resolves once the bot is done.
 * `team.sandbox.user(login)` has the same verbs without the wait.
 * When the test ends, every call must have fitted GitHub's schemas, and no error may have been logged unless
 * `troubled` is set. `engine`, or else PAIDAN_TEST_ENGINE, may ask for `postgres`.
 */
export async function startTeam(options = {}) {
  const { config = roster, files = {}, env = {}, poll = false, troubled = false, required = true } = options;
  const clock = { time: Math.floor(Date.now() / 1000) * 1000 };
  const now = () => clock.time;
  const sandbox = await startSandbox({ now, recordBodies: true, ...options.sandbox });
  const hubFiles = {
    "README.md": "# Collab\n",
    ...(config === null ? {} : { ".github/paidan.yml": config }),
    ...files,
  };
  const hub = sandbox.createRepo("acme/collab", { files: hubFiles });
  if (required) hub.requireCheck("paidan");
  hub.setRole(sandbox.user("owner-account"), "admin");
  const database = await testDatabase(options.engine ?? process.env.PAIDAN_TEST_ENGINE);
  const logs = [];
  const log = pino({ level: "debug" }, { write: (line) => logs.push(JSON.parse(line)) });

  const team = {
    sandbox,
    hub,
    clock,
    database,
    folder: database.location.folder,
    logs,
    env: { ...sandbox.env, PORT: "0", ...database.env, PAIDAN_PACING: "off", ...env },
    service: undefined,
    get store() {
      return team.service.runtime.store;
    },

    async start() {
      team.service = await startService(readSettings(team.env, { poll }), { now, log, ticking: false });
      // No power is lost here, so waiting for the disk would only take time.
      if (team.store.engine === "sqlite") await sql`pragma synchronous = off`.execute(team.store.db);
      if (!poll) sandbox.webhooks.deliverTo(`${team.service.url}/api/github/webhooks`);
      await team.settle();
    },
    async stop() {
      sandbox.webhooks.deliverTo(undefined);
      await team.service?.stop();
      team.service = undefined;
    },
    /** Waits until no webhook is on its way and the bot has nothing due. */
    async settle() {
      do {
        await sandbox.webhooks.idle();
        await team.service?.settle();
      } while (sandbox.webhooks.busy);
      // A /sign may rest a moment, in case a push just before it does not show yet.
      const resting = team.service && team.store.db.selectFrom("inbox").select("due_at");
      const act = await resting?.where("error", "like", "%just before%").where("due_at", ">", now()).executeTakeFirst();
      if (act) await team.pass(act.due_at - now());
    },
    /** Lets time go by. If the bot is running, it was running all along. */
    async pass(ms) {
      clock.time += ms;
      if (team.service) await team.store.notes.set(0, "heartbeat", team.service.runtime.now());
      await team.settle();
    },
    /** Like `pass`, but a second at a time, so that the bot can ask GitHub again in between. */
    async passSeconds(seconds) {
      for (let second = 0; second < seconds; second++) await team.pass(1000);
    },
    async sweep() {
      await team.store.repos.sweepAllAt(now());
      await team.settle();
    },
    as(login) {
      const user = sandbox.user(login);
      const act = async (verb, args) => {
        await team.pass(1000);
        const result = user[verb](...args);
        await (poll && team.service ? team.sweep() : team.settle());
        return result;
      };
      return new Proxy(
        {},
        { get: (_, verb) => (typeof user[verb] === "function" ? (...args) => act(verb, args) : user[verb]) },
      );
    },

    said: (thread) => thread.comments.filter(({ author }) => author.login === sandbox.bot.login),
    cards: (thread) => team.said(thread).filter(({ body }) => /<!-- paidan:v1 card:\d+ -->$/.test(body)),
    card: (thread) => team.cards(thread)[0]?.body,
    replies: (thread) =>
      team
        .said(thread)
        .filter((comment) => !team.cards(thread).includes(comment))
        .map(({ body }) => body),
    lastReply: (thread) => team.replies(thread).at(-1),
    /** `success`, `failure` or `in_progress`. */
    gate: (pull) => pull.check("paidan")?.conclusion ?? pull.check("paidan")?.status,
    verdict: (pull) => verdictOf(pull.check("paidan")),
    task: (thread) => team.store.state(hub.id).get("task", thread.number),
    events: async () => (await team.store.ledger.after(hub.id, 0)).map(({ event }) => event),
    failures: (branch) =>
      (hub.read("OVERVIEW.md", branch) ?? "").split("\n").filter((line) => line.includes("] FAIL: ")),
    writes: () => sandbox.calls.filter(({ writes }) => writes),

    /** The codes of the reasons why the check fails. */
    reasons: (pull) => team.verdict(pull).reasons.map(({ code }) => code),
    /** The API calls that the bot makes in answer to an action. */
    async callsFor(action) {
      const from = sandbox.calls.length;
      await action();
      return sandbox.calls.slice(from);
    },
    /** Runs an action and loses its webhooks. */
    async unheard(action) {
      sandbox.webhooks.hold();
      const result = await action();
      sandbox.webhooks.dropHeld();
      return result;
    },
    /** Runs an action and delivers its webhooks last first, each after the bot is done with the one before. */
    async backwards(action) {
      sandbox.webhooks.hold();
      const result = await action();
      for (const webhook of sandbox.webhooks.dropHeld().reverse()) {
        sandbox.webhooks.redeliver(webhook);
        await team.settle();
      }
      return result;
    },

    /** A task whose stage A has been acknowledged and has a pull request. */
    async begin({ plan, output = "chapters/01.md", content = { [output]: "初稿" }, repo = hub } = {}) {
      const issue = await team.lead.openIssue(hub, { title: "第一章", body: plan ?? fullPlan(output) });
      await team.writer.comment(issue, "/ack");
      const branch = `task-${issue.number}`;
      await team.writer.push(repo, branch, content);
      const pull = await team.writer.openPull(repo, { head: branch, title: "第一章", body: `任务: #${issue.number}` });
      return { issue, pull, branch, repo };
    },
    /** Plays a task of `fullPlan` from where it is until the given stage has started, or until it is `done`. */
    async reach({ issue, pull }, goal) {
      const cast = {
        "A-draft": ["writer", "checker"],
        "B-refine": ["editor", "checker"],
        "C-audit": ["checker", "deputy"],
      };
      for (let turns = 0; turns < 5; turns++) {
        const { current, phase } = await team.task(issue);
        if (phase === goal || current === goal) return;
        const [owner, signer = "lead"] = cast[current] ?? [];
        if (owner) await team[owner].comment(issue, "/ack");
        await team[signer].approve(pull);
        await team[signer].label(pull, "@lock");
      }
      throw new Error(`The task did not reach ${goal}: ${team.lastReply(pull)}`);
    },
  };
  for (const name of ["lead", "deputy", "writer", "spare", "editor", "owner", "stranger"])
    team[name] = team.as(`${name}-account`);
  team.checker = team.as("checker[bot]");

  onTestFinished(async () => {
    await team.stop();
    await sandbox.close();
    await database.drop();
    if (troubled) return;
    expect(logs.filter(({ level }) => level >= 40)).toEqual([]);
    expect(sandbox.calls.flatMap(schemaViolations)).toEqual([]);
  });
  await team.start();
  return team;
}

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pino } from "pino";
import { expect, onTestFailed, onTestFinished, vi } from "vitest";
import { stringify } from "yaml";
import { createToken } from "../../src/cli/tokens.ts";
import { makeTokens } from "../../src/cli/work/in-server.ts";
import { PaidanClient } from "../../src/client/client.ts";
import { plainDisplay } from "../../src/runner/display.ts";
import { runTeam } from "../../src/runner/runner.ts";
import { connect, inspectTeam, refuseProblems } from "../../src/runner/team/members.ts";
import { readTeam } from "../../src/runner/team/team-file.ts";
import { startService } from "../../src/server/service.ts";
import { readSettings } from "../../src/server/settings.ts";
import { freshSandbox, scratch } from "../cli/run.ts";
import { dispatchText } from "../support/team.ts";

export const roster = `language: en
agents:
  lead: { role: controller, github: lead-account }
  writer: { role: worker, backup: spare }
  spare: { role: worker }
  editor: { role: worker }
  checker: { role: verifier }
  auditor: { role: verifier }
`;

export const approves = `answer '{"verdict": "approve", "message": "Sound."}'`;

export function eventually<Result>(check: () => Result | Promise<Result>): Promise<Result> {
  return vi.waitFor(check, { timeout: 200_000, interval: 40 });
}

/**
 * Agents whose programs are shell scripts. In a script, `$run` counts its runs from 1, `answer JSON` gives the result,
 * `has TEXT` searches the prompt, and `$notes` is a folder outside the checkout that the test can read.
 */
export function scriptedPrograms() {
  const folder = scratch();
  const notes = join(folder, "notes");
  mkdirSync(notes);
  const entryOf = (agent: string, script: string) => {
    mkdirSync(join(notes, agent), { recursive: true });
    const preamble = `#!/bin/sh
notes='${notes}'; run=1
until mkdir "$notes/${agent}/$run" 2>/dev/null; do run=$((run + 1)); done
cat > "$notes/${agent}/$run/prompt"; cp "$PAIDAN_JOB" "$notes/${agent}/$run/job"
answer() { printf %s "$1" > "$PAIDAN_RESULT"; }
has() { grep -qF "$1" "$notes/${agent}/$run/prompt"; }
`;
    writeFileSync(join(folder, `${agent}.sh`), `${preamble}${script}\n`, { mode: 0o755 });
    return { use: "command", command: [`./${agent}.sh`] };
  };
  return {
    folder,
    notes,
    /** Writes a team file. An entry is a script, or a team file's own entry. */
    teamFile(scripts: Record<string, string | object>, limits = {}) {
      const entries = Object.entries(scripts).map(([id, each]) => [
        id,
        typeof each === "string" ? entryOf(id, each) : each,
      ]);
      writeFileSync(join(folder, "team.yml"), stringify({ agents: Object.fromEntries(entries), limits }));
      return join(folder, "team.yml");
    },
    runs: (agent: string) => readdirSync(join(notes, agent)).length,
    prompt: (agent: string, run: number) => readFileSync(join(notes, agent, `${run}`, "prompt"), "utf8"),
    job: (agent: string, run: number) => JSON.parse(readFileSync(join(notes, agent, `${run}`, "job"), "utf8")),
    note: (name: string) => readFileSync(join(notes, name), "utf8"),
    leave: (name: string) => writeFileSync(join(notes, name), ""),
  };
}

/** The real server, a sandbox GitHub and the real runner in this process, on the real clock. */
export async function startRig({ config = roster, files = {} } = {}) {
  const programs = scriptedPrograms();
  const sandbox = await freshSandbox({ recordBodies: false });
  const hub = sandbox.createRepo("acme/hub", {
    files: { "README.md": "# Hub\n", ".github/paidan.yml": config, ...files },
  });
  hub.requireCheck("paidan");
  const data = scratch();
  const lines: string[] = [];
  onTestFailed(() => console.log(lines.join("")));
  const log = pino({ level: "warn" }, { write: (line) => lines.push(line) });
  const settings = readSettings(
    { ...sandbox.env, PORT: "0", PAIDAN_DATA: data, PAIDAN_PACING: "off" },
    { poll: false },
  );
  const service = await startService(settings, { log });
  onTestFinished(() => service.stop());
  sandbox.webhooks.deliverTo(`${service.url}/api/github/webhooks`);
  await service.settle();
  const { store } = service.runtime;
  const lead = sandbox.user("lead-account");
  const client = async (agent: string) =>
    new PaidanClient({ url: service.url, token: await createToken(store, agent) });
  const task = (number: number) => store.state(hub.id).get("task", number);
  const events = async (type?: string) =>
    (await store.ledger.after(hub.id, 0)).map(({ event }) => event).filter((event) => !type || event.type === type);

  /** Starts a runner. `done` resolves once it has ended, by itself with `once` or else after `stop`. */
  async function work(scripts: Record<string, string | object>, { limits = {}, once = false, env = {} } = {}) {
    const team = await readTeam(programs.teamFile(scripts, limits));
    const candidates = await inspectTeam(team, { PATH: process.env.PATH, ...env });
    await makeTokens(store, candidates, undefined);
    await connect(candidates, service.url);
    refuseProblems(candidates);
    const stopping = new AbortController();
    const display = plainDisplay({ write: (text) => lines.push(`${text}`) > 0 }, Object.keys(scripts));
    const members = candidates.flatMap(({ member }) => member ?? []);
    const done = runTeam(members, { root: join(data, "work"), display, signal: stopping.signal, once });
    const stop = async () => {
      stopping.abort();
      await done;
    };
    onTestFinished(stop);
    return { done, stop, members };
  }

  return {
    ...programs,
    ...{ sandbox, hub, service, store, lead, data, client, task, events, work },
    said: () => lines.join(""),
    /** Opens a task whose stage A is the writer's, unless `fields` say otherwise, and waits until it has started. */
    async dispatch(fields = {}, prose = "") {
      const body = `${prose}\n\n${dispatchText({ output: "out/", signer: "checker", ...fields })}`;
      const issue = lead.openIssue(hub, { title: "第一章", body });
      await eventually(async () => expect((await task(issue.number))?.stages["A-draft"].dispatch).toBeDefined());
      return issue;
    },
    /** Waits for so many events of a type, and gives them. */
    async seen(type: string, count = 1) {
      return eventually(async () => {
        const found = await events(type);
        expect(found.length, type).toBeGreaterThanOrEqual(count);
        return found;
      });
    },
  };
}

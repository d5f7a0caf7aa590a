import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createToken } from "../../dist/cli/tokens.js";
import { atMost, median, noted } from "../support/figures.mjs";
import { until, withRig } from "../support/rig.mjs";

const tasks = 5;
const manyAgents = 20;
/** Between tasks, so that each is timed alone. */
const restMs = 3000;

/** It notes when it started, and then adds a line to its output or approves. */
const instantProgram = (starts) => `#!/bin/sh
now=$(date +%s%N)
field() { tr -d ' \\n' < "$PAIDAN_JOB" | sed -n "s/.*\\"$1\\":\\[*\\"*\\([^\\",]*\\).*/\\1/p"; }
task=$(tr -d ' \\n' < "$PAIDAN_JOB" | grep -o '"task":[0-9]*' | head -1)
echo "$now \${task#*:} $1" >> '${starts}'
case $1 in
  writer*|editor) mkdir -p chapters; echo "$1" >> "$(field outputs)";;
  *) echo '{"verdict": "approve"}' > "$PAIDAN_RESULT";;
esac
`;

function rosterOf(writers) {
  const workers = [...writers, "editor"].map((id) => `  ${id}: { role: worker }\n`).join("");
  return `agents:
  lead: { role: controller, github: lead }
${workers}  checker: { role: verifier }
  auditor: { role: verifier }
flows:
  full:
    A: { owner: [${writers}], signer: checker }
    B: { owner: editor, signer: checker }
    C: { owner: auditor, signer: checker }
defaultFlow: full
merge: auto
`;
}

/**
 * Starts `paidan work` for these agents of the hub, each with a program that takes no time. Agents named `writer…` or
 * `editor` write, and the others approve.
 */
export async function startInstantTeam(rig, hubName, agents) {
  const folder = join(rig.folder, "runner");
  mkdirSync(folder, { recursive: true });
  const starts = join(folder, "starts");
  writeFileSync(join(folder, "instant.sh"), instantProgram(starts), { mode: 0o755 });
  const env = { PATH: process.env.PATH, PAIDAN_URL: rig.server.url, PAIDAN_DATA: folder };
  const entries = {};
  for (const [index, agent] of agents.entries()) {
    env[`TOKEN_${index}`] = await createToken(rig.store, agent, hubName, { work: true });
    entries[agent] = { use: "command", command: ["./instant.sh", agent], tokenEnv: `TOKEN_${index}` };
  }
  writeFileSync(join(folder, "team.yml"), JSON.stringify({ agents: entries }));
  const execArgv = ["--import", import.meta.resolve("../support/probe.mjs")];
  const script = new URL("../../dist/cli/paidan.js", import.meta.url);
  const child = fork(script, ["work"], { cwd: folder, env, execArgv, stdio: ["ignore", "pipe", "ignore", "ipc"] });
  const exited = once(child, "exit");
  await Promise.race([
    once(child.stdout, "data"),
    exited.then(() => Promise.reject(new Error("The runner has ended."))),
  ]);
  child.stdout.resume();
  return {
    async usage() {
      child.send("usage");
      return (await once(child, "message"))[0];
    },
    /** When each run began, in milliseconds since 1970. */
    starts: () =>
      readFileSync(starts, "utf8")
        .trim()
        .split("\n")
        .map((line) => line.split(" "))
        .map(([time, task, agent]) => ({ at: Number(time) / 1e6, task: Number(task), agent })),
    stop() {
      child.kill("SIGKILL");
      return exited;
    },
  };
}

function withTeam(options, { writers, fileCount }, use) {
  return withRig(options, async (rig) => {
    const filler = Array.from({ length: fileCount }, (_, n) => [`part${n % 100}/${n}.md`, `Line ${n}.\n`.repeat(100)]);
    const files = { ...Object.fromEntries(filler), ".github/paidan.yml": rosterOf(writers) };
    const hub = rig.sandbox.createRepo("acme/hub", { files });
    // A flood of tasks would otherwise measure GitHub's limit on writes.
    await rig.start({ PAIDAN_PACING: "off" });
    await until("the workspace", async () => (await rig.count("documents", { kind: "workspace" })) === 1);
    await rig.quiet();
    const team = await startInstantTeam(rig, hub.fullName, [...writers, "editor", "checker", "auditor", "lead"]);
    const open = (n) =>
      rig.sandbox.user("lead").openIssue(hub, { title: `${n}`, body: `派单: auto\n任务: 写\n输出: chapters/${n}.md` });
    const merged = (count) =>
      until("the merges", async () => (await rig.count("ledger", { type: "Merged" })) >= count, { seconds: 600 });
    return use({ rig, hub, team, open, merged }).finally(team.stop);
  });
}

/** The first task warms the mirror. The others are timed. */
function timed(options, fileCount) {
  return withTeam(options, { writers: ["writer"], fileCount }, async ({ rig, hub, team, open, merged }) => {
    const [waits, totals] = [[], []];
    for (let n = 0; n <= tasks; n++) {
      const began = Date.now();
      const { number } = open(n);
      // A ledger's times are GitHub's, which are whole seconds, so each stage's start is watched for.
      const stageStarts = [];
      for (let stage = 1; stage <= 4; stage++) {
        const hasStarted = async () => (await rig.count("ledger", { type: "AttemptStarted", task: number })) >= stage;
        await until(`stage ${stage} of ${hub.fullName}#${number}`, hasStarted, { seconds: 120 });
        stageStarts.push(Date.now());
      }
      await merged(n + 1);
      const total = Date.now() - began;
      await sleep(restMs);
      if (n === 0) continue;
      totals.push(total / 1000);
      const runs = team.starts().filter(({ task }) => task === number);
      for (const [stage, owner] of ["writer", "editor", "auditor", "lead"].entries()) {
        waits.push((runs.find(({ agent }) => agent === owner).at - stageStarts[stage]) / 1000);
      }
    }
    return [
      atMost(`Runner, ${fileCount} files: a stage's start to its program's start, s (median)`, median(waits), 1),
      atMost(`Runner, ${fileCount} files: a stage's start to its program's start, s (slowest)`, Math.max(...waits), 1),
      atMost(`Runner, ${fileCount} files: a four-stage task from dispatch to merged, s (median)`, median(totals), 20),
    ];
  });
}

function crowded(options) {
  const writers = Array.from({ length: manyAgents - 4 }, (_, n) => `writer-${n}`);
  return withTeam(options, { writers, fileCount: 10 }, async ({ team, open, merged }) => {
    await sleep(restMs);
    const idle = await team.usage();
    for (const n of writers.keys()) open(n);
    await merged(writers.length);
    return [
      noted(`Runner, ${manyAgents} idle agents: MB`, idle.rssMb),
      atMost(
        `Runner, ${manyAgents} agents and ${writers.length} tasks at once: peak MB`,
        (await team.usage()).peakMb,
        150,
      ),
    ];
  });
}

export async function runner(options) {
  return [...(await timed(options, 10)), ...(await timed(options, 10_000)), ...(await crowded(options))];
}

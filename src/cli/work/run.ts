import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { labelOf } from "../../api/basics.ts";
import { exitCodes, processTerminal, report, serverAddress } from "../../client/terminal.ts";
import { Unreachable } from "../../client/transport.ts";
import { displayOn } from "../../runner/display.ts";
import { workFolder } from "../../runner/folders.ts";
import { pauseAfter } from "../../runner/jobs/requests.ts";
import { runTeam } from "../../runner/runner.ts";
import { StartError } from "../../runner/start-error.ts";
import { defaultLimits } from "../../runner/team/limits.ts";
import { type Candidate, connect, inspectTeam, refuseProblems, takeTokenFrom } from "../../runner/team/members.ts";
import { readTeam, type Team } from "../../runner/team/team-file.ts";
import { printCheck } from "./check.ts";
import { warningsAbout } from "./warnings.ts";

export interface WorkOptions {
  team?: string;
  once?: boolean;
  check?: boolean;
  env?: string[];
}

const defaultTeamFile = "team.yml";

function teamOfOne(command: string[]): Team {
  const token = process.env.PAIDAN_TOKEN?.trim();
  const agent = labelOf(token)?.agent;
  if (agent === undefined) {
    const fault = token ? "does not hold a paidan token" : "is not set";
    throw new StartError([`PAIDAN_TOKEN ${fault}. Make one with: paidan token create <agent> --work`]);
  }
  const settings = { use: "command", command } as const;
  const entry = { agent, settings, tokenEnv: "PAIDAN_TOKEN", limits: defaultLimits, placeOf: () => agent };
  return { folder: process.cwd(), entries: [entry] };
}

async function teamFrom(command: string[], { team: path, env = [] }: WorkOptions): Promise<Team> {
  if (command.length > 0 && path !== undefined) throw new StartError(["Give either a program or --team, not both."]);
  if (command.length === 0 && path === undefined && !existsSync(defaultTeamFile)) {
    throw new StartError(["Give a program, as in: paidan work -- ./my-agent. Or give a team file with --team."]);
  }
  if (env.some((name) => !/^[A-Za-z_]\w*$/.test(name))) {
    throw new StartError(["--env takes only a variable's name. Set its value in the runner's environment."]);
  }
  const team = command.length > 0 ? teamOfOne(command) : await readTeam(path ?? defaultTeamFile);
  for (const { settings } of team.entries) {
    if (settings.use !== "model") settings.env = [...(settings.env ?? []), ...env];
  }
  return team;
}

/** A runner may well be started before its server. */
async function awaitServer(candidates: Candidate[], url: string): Promise<void> {
  for (let tries = 0; ; tries++) {
    try {
      return await connect(candidates, url);
    } catch (error) {
      if (!(error instanceof Unreachable)) throw error;
      if (tries === 0) processTerminal.warn(`${error.message} Check PAIDAN_URL. The runner keeps trying.`);
      await sleep(pauseAfter(tries));
    }
  }
}

async function check(candidates: Candidate[], url: string): Promise<number> {
  const outage = await connect(candidates, url).catch((error: unknown) => error);
  const isReady = await printCheck(candidates);
  for (const warning of warningsAbout(candidates, process.env)) processTerminal.warn(warning);
  if (outage) throw outage;
  return isReady ? exitCodes.done : exitCodes.refused;
}

async function work(command: string[], options: WorkOptions): Promise<number> {
  const { env } = process;
  const url = serverAddress(env.PAIDAN_URL || env.BIFROST_URL);
  const candidates = await inspectTeam(await teamFrom(command, options), env, options.check);
  for (const candidate of candidates) takeTokenFrom(env, candidate);
  if (options.check) return check(candidates, url);
  // Faults that are already known need not wait for the server, but one that answers may add to the list.
  if (candidates.some(({ problems }) => problems.length > 0)) await connect(candidates, url).catch(() => {});
  else await (options.once ? connect : awaitServer)(candidates, url);
  refuseProblems(candidates);
  for (const warning of warningsAbout(candidates, env)) processTerminal.warn(warning);
  const members = candidates.flatMap(({ member }) => member ?? []);
  const agents = members.map(({ agent }) => agent);
  processTerminal.out(`Working for ${agents.join(", ")} at ${url}.${options.once ? "" : " Press Ctrl-C to stop."}`);
  const stopping = new AbortController();
  process.once("SIGINT", () => stopping.abort()).once("SIGTERM", () => stopping.abort());
  const display = displayOn(process.stdout, agents);
  const end = await runTeam(members, { root: workFolder(env), display, signal: stopping.signal, once: options.once });
  display.close();
  return { done: exitCodes.done, failed: exitCodes.refused, refused: exitCodes.token }[end];
}

/** Gives the exit code. */
export async function runWork(command: string[], options: WorkOptions): Promise<number> {
  try {
    return await work(command, options);
  } catch (error) {
    if (!(error instanceof StartError)) return report(error, false, processTerminal);
    processTerminal.warn(error.lines.map((line) => `paidan: ${line}`).join("\n"));
    return exitCodes.usage;
  }
}

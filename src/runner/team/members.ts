import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { labelOf } from "../../api/basics.ts";
import type { Identity } from "../../api/outputs.ts";
import { PaidanClient } from "../../client/client.ts";
import { Refused } from "../../client/transport.ts";
import { decodeText } from "../../text/decode.ts";
import type { Adapter, Problem } from "../adapters/adapter.ts";
import { findProgram } from "../adapters/command-line.ts";
import { openAdapter } from "../adapters/index.ts";
import type { Member } from "../jobs/context.ts";
import { Secrets } from "../secrets.ts";
import { StartError } from "../start-error.ts";
import type { Entry, Team } from "./team-file.ts";

/** An entry, with all that can be known of it so far. */
export interface Candidate {
  entry: Entry;
  adapter: Adapter;
  secrets: Secrets;
  persona?: string;
  token?: string;
  /** Set once the server has taken the token. */
  member?: Member;
  identity?: Identity;
  problems: Problem[];
}

/** `PAIDAN_TOKEN_WRITER_1` for writer-1, unless the entry names another. */
function tokenVariableOf({ agent, tokenEnv }: Entry): string {
  return tokenEnv ?? `PAIDAN_TOKEN_${agent.toUpperCase().replace(/[^\p{L}\p{N}]/gu, "_")}`;
}

async function readPersona(folder: string, { persona: path }: Entry): Promise<Pick<Candidate, "persona" | "problems">> {
  if (path === undefined) return { problems: [] };
  try {
    const persona = decodeText(await readFile(resolve(folder, path)));
    return {
      persona,
      problems: persona === undefined ? [{ key: "persona", message: `${path} is not UTF-8 text.` }] : [],
    };
  } catch (error) {
    return { problems: [{ key: "persona", message: `Can't read the persona: ${(error as Error).message}` }] };
  }
}

/** Finds what is missing on this machine. With `tries`, the adapters also try their programs and servers. */
export async function inspectTeam(team: Team, env: NodeJS.ProcessEnv, tries = false): Promise<Candidate[]> {
  const { folder, entries } = team;
  if (findProgram("git", { folder, env: process.env }) === undefined) {
    throw new StartError(["The runner makes its checkouts with git, which is not on PATH. Install it."]);
  }
  const tokenVariables = entries.map(tokenVariableOf);
  const keyVariables = entries.flatMap(({ settings }) => (settings.use === "model" && settings.apiKeyEnv) || []);
  const secrets = new Secrets(env, [...tokenVariables, ...keyVariables]);
  return Promise.all(
    entries.map(async (entry) => {
      const adapter = await openAdapter(entry.settings, { folder, env, tokenVariables });
      const { persona, problems } = await readPersona(folder, entry);
      problems.push(...(await (tries ? adapter.check() : adapter.inspect())));
      return { entry, adapter, secrets, persona, problems };
    }),
  );
}

function sameName(one: string | undefined, other: string): boolean {
  return one?.toLowerCase() === other.toLowerCase();
}

export function takeTokenFrom(env: NodeJS.ProcessEnv, candidate: Candidate): void {
  const { entry } = candidate;
  const variable = tokenVariableOf(entry);
  const general = env.PAIDAN_TOKEN?.trim();
  const isOwn = !entry.tokenEnv && sameName(labelOf(general)?.agent, entry.agent);
  candidate.token = env[variable]?.trim() || (isOwn ? general : undefined);
  if (candidate.token) return;
  const fault = /^\w+$/.test(variable)
    ? `${variable} is not set.`
    : `A shell can't set ${variable}, so name another variable in this entry, as in tokenEnv: AGENT_1_TOKEN.`;
  const message = `${fault} If ${entry.agent} is on the roster, make its token with: paidan token create ${entry.agent} --work`;
  candidate.problems.push({ key: "tokenEnv", message });
}

function faultOf({ agent }: Entry, identity: Identity): string | undefined {
  const remedy = `paidan token create ${agent} --repo ${identity.hub} --work`;
  if (!sameName(identity.agent, agent) && !sameName(identity.name, agent)) {
    return `The token belongs to ${identity.agent}. If ${agent} is on the roster, make its own with: ${remedy}`;
  }
  return identity.work ? undefined : `The token was made without --work. Make one with: ${remedy}`;
}

/** Asks the server whose each token is. Throws `Unreachable`. */
export async function connect(candidates: Candidate[], url: string): Promise<void> {
  for (const candidate of candidates) {
    const { entry, token, adapter, secrets, persona, problems } = candidate;
    if (!token || candidate.identity) continue;
    // The runner has its own pace for trying again, and never stops.
    const client = new PaidanClient({ url, token, retries: 0 });
    const identity = await client.me().catch((error) => (error instanceof Refused ? error : Promise.reject(error)));
    if (identity instanceof Refused) {
      problems.push({ key: "tokenEnv", message: `${identity.message} ${identity.next}` });
      candidate.token = undefined;
      continue;
    }
    const { agent, hub } = identity;
    const isTwice = candidates.some(({ member }) => member?.agent === agent && member.hub === hub);
    const fault = faultOf(entry, identity) ?? (isTwice ? `${agent} already has an entry.` : undefined);
    candidate.identity = identity;
    if (fault) problems.push({ key: "tokenEnv", message: fault });
    else candidate.member = { agent, hub, client, adapter, secrets, persona, limits: entry.limits };
  }
}

export function problemLines({ entry, problems }: Candidate): string[] {
  return problems.map(({ key, message }) => `${entry.placeOf(key)}: ${message}`);
}

export function refuseProblems(candidates: Candidate[]): void {
  const lines = candidates.flatMap(problemLines);
  if (lines.length > 0) throw new StartError(lines);
}

/** Whether the entry starts a program that can do all that the runner's user can. */
export function isUnconfined({ settings }: Entry): boolean {
  return settings.use !== "model" && !settings.wrap?.length;
}

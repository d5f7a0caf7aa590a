import { join } from "node:path";
import { plainDisplay } from "../../runner/display.ts";
import { lockFolder, readIfThere, workFolder, writeWhole } from "../../runner/folders.ts";
import { runTeam } from "../../runner/runner.ts";
import { StartError } from "../../runner/start-error.ts";
import { type Candidate, connect, inspectTeam, isUnconfined, refuseProblems } from "../../runner/team/members.ts";
import { readTeam, type Team } from "../../runner/team/team-file.ts";
import type { Service } from "../../server/service.ts";
import { UsageError } from "../../server/usage-error.ts";
import type { Store } from "../../store/store.ts";
import { createToken } from "../tokens.ts";

/** Makes a token for each entry. One whose agent is not on the roster gets a problem instead. */
export async function makeTokens(store: Store, candidates: Candidate[], hub: string | undefined): Promise<void> {
  for (const candidate of candidates) {
    try {
      candidate.token = await createToken(store, candidate.entry.agent, hub, { work: true });
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      candidate.problems.push({ key: "", message: error.message.replace("--repo ", "the team file's hub: ") });
    }
  }
}

/** The tokens live only in this process, so each start makes new ones and revokes those of the start before. */
async function renewTokens(
  { store, now }: Service["runtime"],
  candidates: Candidate[],
  hub: string | undefined,
  folder: string,
) {
  const path = join(folder, "tokens.json");
  const earlier: { ids: string[] } = JSON.parse((await readIfThere(path)) ?? '{"ids":[]}');
  await makeTokens(store, candidates, hub);
  for (const id of earlier.ids) await store.tokens.revoke(id, now());
  const made = await Promise.all(
    candidates.map(async ({ token }) => (token && (await store.tokens.live(token))?.id) || []),
  );
  await writeWhole(path, JSON.stringify({ version: 1, ids: made.flat() }));
}

export function asUsageError(error: unknown): never {
  throw error instanceof StartError ? new UsageError(error.lines.join("\npaidan: ")) : error;
}

/** A team that works inside the server's own process. */
export class ServersTeam {
  readonly #stopping = new AbortController();
  #working: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly team: Team,
    private readonly candidates: Candidate[],
  ) {}

  /** Refuses all that it can before the server starts. */
  static read(path: string, trustsPrograms: boolean): Promise<ServersTeam> {
    return ServersTeam.#read(path, trustsPrograms).catch(asUsageError);
  }

  static async #read(path: string, trustsPrograms: boolean): Promise<ServersTeam> {
    const team = await readTeam(path);
    const candidates = await inspectTeam(team, process.env);
    for (const { entry, problems } of candidates) {
      if (trustsPrograms || !isUnconfined(entry)) continue;
      const message =
        "Its program could read the App's key and the database. Put it behind `wrap`, or add --trust-programs.";
      problems.push({ key: "", message });
    }
    refuseProblems(candidates);
    return new ServersTeam(team, candidates);
  }

  start(service: Service): Promise<void> {
    return this.#start(service).catch(asUsageError);
  }

  async #start(service: Service): Promise<void> {
    const { candidates } = this;
    const root = workFolder(process.env);
    // On a first start, the roster is known only once GitHub has been read.
    await service.settle();
    const { folder, unlock } = await lockFolder(join(root, "servers"));
    await renewTokens(service.runtime, candidates, this.team.hub, folder);
    await connect(candidates, service.url.replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:"));
    refuseProblems(candidates);
    const members = candidates.flatMap(({ member }) => member ?? []);
    const agents = members.map(({ agent }) => agent);
    service.runtime.log.info({ agents }, `Working for ${agents.join(", ")}`);
    // Standard output is the server's log, one JSON object to a line.
    const display = plainDisplay(process.stderr, agents);
    this.#working = runTeam(members, { root, display, signal: this.#stopping.signal }).finally(unlock);
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#working;
  }
}

import { patienceMs } from "../../github/client/lag-tolerance.ts";
import { type BranchMove, type PullBranch, readLatestPulls, readMoves } from "../../github/read/coordination.ts";
import { sameName } from "../../protocol/identity/roster.ts";
import type { Changeset } from "../../protocol/model/changeset.ts";
import { recordFiles } from "../../protocol/model/record-files.ts";
import type { Account } from "../../protocol/model/values.ts";
import type { CoordinationReading, Origin, StandingDispatch } from "../../protocol/plans/coordination-file.ts";
import type { Batch } from "./batch.ts";
import { comparisonOf } from "./branch-tips.ts";

/** Undefined stands for somebody whom GitHub does not name. */
type Pushers = (Account | undefined)[];

/** COORDINATION.md at a commit of the hub. Undefined if that commit's files can't be read. */
export async function coordinationAt(
  batch: Batch,
  { facts }: Changeset,
  commit: string,
): Promise<CoordinationReading | undefined> {
  const nothing = { dispatches: [], idsInMarkers: [] };
  if (/^0+$/.test(commit)) return nothing;
  const tree = await facts.tree(batch.workspace, commit);
  const blob = tree?.get(recordFiles.COORDINATION.path);
  return blob === undefined ? tree && nothing : facts.coordination(blob);
}

function wordingIn(reading: CoordinationReading | undefined, id: string): string | undefined {
  return reading && "dispatches" in reading ? reading.dispatches.find((each) => each.id === id)?.wording : undefined;
}

/** Finds out from GitHub's list of pushes who put each dispatch on the default branch. Commits' authors prove nothing. */
class Tracer {
  constructor(
    private readonly batch: Batch,
    private readonly changeset: Changeset,
  ) {}

  #awaitList(answer: string): void {
    this.batch.runtime.github.tolerance.waitOut(answer, patienceMs.newCommit);
  }

  /** A commit that can't be read may hold it. */
  async #mayHold(commit: string, id: string): Promise<boolean> {
    const reading = await coordinationAt(this.batch, this.changeset, commit);
    return (
      !reading || "problem" in reading || wordingIn(reading, id) !== undefined || reading.idsInMarkers.includes(id)
    );
  }

  async #commitsBetween(before: string, after: string): Promise<string[] | undefined> {
    return (await comparisonOf(this.batch, this.batch.workspace, before, after))?.commits.map(({ sha }) => sha);
  }

  async #pushersOfBranch({ branch, head }: PullBranch): Promise<Pushers> {
    const pushes = branch === undefined ? undefined : await this.changeset.facts.pushes(this.batch.workspace, branch);
    if (pushes?.some(({ commit }) => commit === head)) return pushes.map(({ by }) => by);
    if (pushes) this.#awaitList(`no push of ${head} is listed`);
    return [undefined];
  }

  /** Merging somebody's text, on GitHub or at home, does not make it one's own. */
  async #pushersOfMove({ before, after, by, isMerge }: BranchMove, id: string): Promise<Pushers> {
    const { batch, changeset } = this;
    const client = await batch.client(batch.workspace);
    const commits = await this.#commitsBetween(before, after);
    if (!commits) return [undefined];
    const pulls = await batch.once("latest pulls", () => readLatestPulls(client, client.address.defaultBranch));
    const merged = pulls.filter(
      ({ head, mergeCommit = head }) => commits.includes(head) || commits.includes(mergeCommit),
    );
    if (isMerge && merged.length === 0) this.#awaitList(`no pull request shows the merge ${after}`);
    const pushers: Pushers = isMerge ? [] : [by];
    const brought = new Set(commits);
    for (const pull of merged) {
      if (!(await this.#mayHold(pull.head, id))) continue;
      pushers.push(...(await this.#pushersOfBranch(pull)));
      for (const commit of (await this.#commitsBetween(before, pull.head)) ?? []) brought.add(commit);
    }
    const anywhere = (await changeset.facts.pushes(batch.workspace)) ?? [];
    if (!anywhere.some(({ commit }) => commit === after)) this.#awaitList(`the push of ${after} is not listed`);
    for (const [commit, first] of new Map(anywhere.map(({ commit, by }) => [commit, by]))) {
      const isElsewhere = brought.has(commit) && !(isMerge && commit === after);
      if (isElsewhere && (await this.#mayHold(commit, id))) pushers.push(first);
    }
    return pushers.length > 0 ? pushers : [undefined];
  }

  /** Goes back from `tip`, move by move, until each dispatch is gone or reads as it did when it was last noted. */
  async trace(tip: string, dispatches: StandingDispatch[]): Promise<Map<string, Origin>> {
    const { batch, changeset } = this;
    const [client, bot] = [await batch.client(batch.workspace), await batch.runtime.github.botLogin()];
    const noted = new Map((await changeset.get("coordination", ""))?.dispatches.map((each) => [each.id, each]));
    const open = new Map(dispatches.map(({ id, wording }) => [id, { wording, pushers: [] as Pushers }]));
    const origins = new Map<string, Origin>();
    let at = tip;
    for await (const move of readMoves(client, client.address.defaultBranch)) {
      if (move.after !== at) continue;
      at = move.before;
      const earlier = await coordinationAt(batch, changeset, at);
      if (!earlier) return origins;
      for (const [id, { wording, pushers }] of open) {
        const was = wordingIn(earlier, id);
        if (was === undefined && "idsInMarkers" in earlier && earlier.idsInMarkers.includes(id)) {
          origins.set(id, "markers");
          open.delete(id);
          continue;
        }
        // The bot's block can come to stand in the middle of a task's text.
        const isRecords = was !== undefined && !move.isMerge && sameName(move.by?.login, bot);
        if (was !== wording && !isRecords) pushers.push(...(await this.#pushersOfMove(move, id)));
        if (was !== undefined && (was !== noted.get(id)?.wording || !noted.get(id)?.by)) {
          open.set(id, { wording: was, pushers });
          continue;
        }
        const named = pushers.filter((each) => each !== undefined);
        origins.set(
          id,
          named.length < pushers.length
            ? "unknown"
            : { pushers: [...new Map(named.map((each) => [each.id, each])).values()] },
        );
        open.delete(id);
      }
      if (open.size === 0) return origins;
    }
    this.#awaitList(`the push of ${at} to the default branch is not listed`);
    return origins;
  }
}

export function originsOf(
  batch: Batch,
  changeset: Changeset,
  tip: string,
  fresh: StandingDispatch[],
): Promise<Map<string, Origin>> {
  return new Tracer(batch, changeset).trace(tip, fresh);
}

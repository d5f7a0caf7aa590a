import { HttpError, invalid } from "../errors.ts";
import { mergeTrees } from "../git/diff.ts";
import { diverge } from "../git/history.ts";
import type { Commit } from "../git/objects.ts";
import { Pull, type Repo } from "../model/repo.ts";
import type { Account, MergeResult, PullFields } from "../model/values.ts";
import { unmetChecks } from "../rules.ts";
import { commitAs, replayCommits } from "./commits.ts";
import { moveRef } from "./refs.ts";
import { announceThread, checkText, editThread, recordEvent, requireThreadAccess } from "./threads.ts";

export type PullEdit = Omit<PullFields, "head">;

export interface MergeOptions {
  method?: "merge" | "squash" | "rebase";
  /** Ignore required checks, as an administrator can. */
  bypass?: boolean;
  message?: string;
}

function checkBranches(repo: Repo, headRepo: Repo, head: string, base: string): void {
  if (!headRepo.refs.has(`refs/heads/${head}`)) throw new HttpError(422, `The head branch ${head} does not exist`);
  if (!repo.refs.has(`refs/heads/${base}`)) throw new HttpError(422, `The base branch ${base} does not exist`);
  if (headRepo.pullsFrom(head).some((pull) => pull.repo === repo && pull.base === base)) {
    throw new HttpError(422, `A pull request already exists for ${head}`);
  }
  if (diverge(repo.git, repo.head(base), headRepo.head(head)).ahead.length === 0) {
    throw new HttpError(422, `No commits between ${base} and ${head}`);
  }
}

export function openPull(repo: Repo, actor: Account, fields: PullFields): Pull {
  const [, login = repo.owner.login, head = ""] = /^(?:(.*):)?(.*)$/s.exec(fields.head) ?? [];
  const { base = repo.defaultBranch, title = head, body = "", draft = false } = fields;
  repo.requireRole(actor, "read");
  checkText({ title, body });
  const headRepo = [repo, ...repo.forks].find(({ owner }) => owner.login.toLowerCase() === login.toLowerCase());
  if (!headRepo) throw invalid("PullRequest", "head", `${login} has no fork of ${repo.fullName}`, "invalid");
  checkBranches(repo, headRepo, head, base);
  const pull = new Pull(repo, actor, { head, base, title, body, draft }, headRepo);
  repo.openPulls.add(pull);
  announceThread(pull, actor, "opened");
  return pull;
}

export function editPull(
  pull: Pull,
  actor: Account,
  { base = pull.base, draft = pull.draft, ...text }: PullEdit,
): void {
  requireThreadAccess(pull, actor, "write");
  checkText(text);
  const changes = base === pull.base ? {} : { base: { ref: { from: pull.base }, sha: { from: pull.baseSha } } };
  if (base !== pull.base) {
    checkBranches(pull.repo, pull.headRepo, pull.head, base);
    pull.base = base;
    pull.baseSha = pull.repo.head(base);
    recordEvent(pull, actor, "base_ref_changed");
  }
  editThread(pull, actor, text, changes);
  if (draft !== pull.draft) {
    pull.draft = draft;
    recordEvent(pull, actor, draft ? "convert_to_draft" : "ready_for_review");
    announceThread(pull, actor, draft ? "converted_to_draft" : "ready_for_review");
  }
}

/** Why this pull request can't be merged now, conflicts aside. */
export function mergeObstacle(pull: Pull, bypass = false): string | undefined {
  if (pull.state === "closed") return "Pull Request is closed";
  if (pull.draft) return "Pull Request is still a draft";
  return (bypass ? [] : unmetChecks(pull.repo, pull.base, pull.headSha)).join(" ") || undefined;
}

/** The commit that would land the pull request on `base`, or undefined on a conflict. */
export function mergeCommit(pull: Pull, actor: Account, base: string, options: MergeOptions = {}): Commit | undefined {
  const { repo, number, title, head, headSha } = pull;
  const tree = mergeTrees(repo.git, base, headSha);
  if (!tree) return undefined;
  if (options.method === "rebase") return replayCommits(repo, actor, base, headSha);
  if (options.method === "squash") {
    const squashed = diverge(repo.git, base, headSha).ahead.map(({ message }) => `* ${message}`);
    return commitAs(repo, actor, tree, [base], options.message ?? [`${title} (#${number})`, ...squashed].join("\n\n"));
  }
  const message =
    options.message ?? `Merge pull request #${number} from ${pull.headRepo.owner.login}/${head}\n\n${title}`;
  return commitAs(repo, actor, tree, [base, headSha], message);
}

export function mergePull(pull: Pull, actor: Account, options: MergeOptions): MergeResult {
  const { repo } = pull;
  repo.requireRole(actor, "write");
  const reason = mergeObstacle(pull, options.bypass);
  if (reason) return { merged: false, reason };
  const base = repo.head(pull.base);
  const commit = mergeCommit(pull, actor, base, options);
  if (!commit) return { merged: false, reason: "Pull Request has merge conflicts" };
  pull.baseSha = base;
  moveRef(repo, actor, `refs/heads/${pull.base}`, commit.sha, {
    type: "pr_merge",
    pulls: new Map([[pull, commit.sha]]),
  });
  return { merged: true, sha: commit.sha };
}

import type { Act } from "../identity/speaker.ts";
import { sameFiles } from "../model/paths.ts";
import type { Pull } from "../model/pull.ts";
import type { Ruling } from "../model/refusals.ts";
import { type StageName, stageTable } from "../model/stages.ts";
import { type Files, type Instant, secondOf } from "../model/values.ts";
import { commitNamed } from "./evidence.ts";

export interface SignerContext {
  act: Act;
  at: Instant;
  /** The commit that `/sign` named. */
  commit?: string;
  stage: StageName;
  pull: Pull;
  /** The content as it is now, and as it was at any commit. */
  files: Files;
  filesAt: (commit: string) => Promise<Files | undefined>;
  handedIn?: Files;
}

/** Checks that what the signer was looking at is the content that the signature would be bound to. */
export async function checkSignerSawContent({
  act,
  at,
  commit,
  stage,
  pull,
  files,
  filesAt,
  handedIn,
}: SignerContext): Promise<Ruling> {
  const changed = { code: "content-changed", stage, head: pull.head } as const;
  const unproven = { code: "name-commit", stage, head: pull.head } as const;
  const isPresent = async (seen: string): Promise<boolean> => {
    const then = await filesAt(seen);
    return then !== undefined && sameFiles(then, files);
  };
  const pushed = pull.heads.findLast(({ pushedBy }) => secondOf(pushedBy) <= secondOf(at));
  if (stageTable[stage].covers === "change" && pushed && pushed.base !== pull.base) return changed;
  if (commit !== undefined) {
    const named = commitNamed(pull, commit);
    if (!named) return { code: "unknown-commit", commit, head: pull.head };
    return (await isPresent(named)) ? undefined : changed;
  }
  if (act.review) {
    if (act.review.commit === undefined) return unproven;
    if (!(await isPresent(act.review.commit))) return changed;
  } else if (handedIn && !sameFiles(handedIn, files)) {
    return changed;
  }
  if (act.late) {
    // GitHub may re-point a review at a newer commit, so only the bot's own earlier record shows what was seen.
    const recorded = pull.heads.findLast(({ seenAt }) => secondOf(seenAt) <= secondOf(at));
    return recorded && (await isPresent(recorded.commit)) ? undefined : unproven;
  }
  return act.review || (pushed && (await isPresent(pushed.commit))) ? undefined : changed;
}

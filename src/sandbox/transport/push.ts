import { deleteRef, pushRef } from "../acts/refs.ts";
import { HttpError } from "../errors.ts";
import { NO_COMMIT } from "../git/objects.ts";
import type { Repo } from "../model/repo.ts";
import type { Account } from "../model/values.ts";
import { importCommit } from "./import.ts";
import type { Mirror } from "./mirror.ts";
import { FLUSH, onBand, packet, readPackets } from "./packets.ts";

interface Update {
  before: string;
  after: string;
  ref: string;
}

function updatesIn(lines: string[]): Update[] {
  return lines.flatMap((line) => {
    const [, before, after, ref] = /^([\da-f]{40}) ([\da-f]{40}) (refs\/[^\0\n ]+)/.exec(line) ?? [];
    return before && after && ref ? { before, after, ref } : [];
  });
}

/** Git itself stops an update that is not a fast-forward, unless it is forced; the server is never told which. */
function apply(repo: Repo, actor: Account, { before, after, ref }: Update): void {
  if (ref.startsWith("refs/pull/")) throw new HttpError(422, "deny updating a hidden ref");
  const present = repo.refs.get(ref) ?? NO_COMMIT;
  if (present !== before) throw new HttpError(409, `cannot lock ref '${ref}': is at ${present} but expected ${before}`);
  if (after === NO_COMMIT) deleteRef(repo, actor, ref);
  else pushRef(repo, actor, ref, after, { force: true });
}

/** The few words that git shows in brackets after a rejected ref. */
function summary({ message }: HttpError): string {
  if (message.startsWith("Repository rule violations")) return "push declined due to repository rule violations";
  return message.startsWith("Protected branch") ? "protected branch hook declined" : message.replace(/\n.*/s, "");
}

/** Takes a push. Git stores and checks the objects, and each ref then moves as it would for any other push. */
export function receivePush(repo: Repo, actor: Account, mirror: Mirror, request: Buffer): Promise<Buffer> {
  const { lines, rest: pack } = readPackets(request);
  // Before a large push, git sends an empty one to try its credentials.
  if (lines.length === 0) return Promise.resolve(Buffer.alloc(0));
  return mirror.use(async (git) => {
    const report = ["unpack ok"];
    const errors = [];
    let stored: Promise<unknown> | undefined;
    for (const update of updatesIn(lines)) {
      try {
        if (update.after !== NO_COMMIT) {
          stored ??= git(["index-pack", "--stdin", "--fix-thin", "--strict"], pack);
          await stored;
          mirror.holds(await importCommit(repo, git, update.after));
        }
        apply(repo, actor, update);
        report.push(`ok ${update.ref}`);
      } catch (error) {
        if (!(error instanceof HttpError)) throw error;
        errors.push(`error: ${update.ref}: ${error.message.trim()}\n`);
        report.push(`ng ${update.ref} ${summary(error)}`);
      }
    }
    const status = Buffer.concat([...report.map((line) => packet(`${line}\n`)), FLUSH]);
    if (!lines.some((line) => /\0.*\bside-band-64k\b/.test(line))) return status;
    return Buffer.concat([...onBand(2, Buffer.from(errors.join(""))), ...onBand(1, status), FLUSH]);
  });
}

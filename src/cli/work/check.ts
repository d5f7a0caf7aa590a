import { processTerminal } from "../../client/terminal.ts";
import { probe } from "../../runner/probe.ts";
import { type Candidate, problemLines } from "../../runner/team/members.ts";

/** Prints a line for each entry, and says whether all are ready. A paused agent is probed, which may end its pause. */
export async function printCheck(candidates: Candidate[]): Promise<boolean> {
  for (const candidate of candidates) {
    const { entry, member, adapter, problems } = candidate;
    const until = problems.length === 0 && (await member?.client.inbox({ passive: true }))?.pausedUntil;
    const cause = member && until ? await probe(member) : undefined;
    if (cause)
      problems.push({ key: "", message: `It is paused until ${until}, and its program still fails: ${cause}` });
    const ready = member ? `is ready for ${member.hub}${until ? ", and no longer paused" : ""}` : "is there";
    const lines = problemLines(candidate).map((line) => `missing  ${line}`);
    processTerminal.out(lines.join("\n") || `ok       ${entry.placeOf()}: ${adapter.program} ${ready}`);
  }
  return candidates.every(({ problems }) => problems.length === 0);
}

import { mkdir, mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { removeFolder } from "./git/checkout.ts";
import type { Member } from "./jobs/context.ts";

const probeMs = 60_000;

/**
 * Ends an agent's pause if its program can answer again, and otherwise says why not.
 * Only a real run shows whether a quota is back, so this one asks for a single word.
 */
export async function probe(member: Member, signal?: AbortSignal): Promise<string | undefined> {
  const folder = await mkdtemp(join(tmpdir(), "paidan-probe-"));
  const [checkout, scratch] = [join(folder, "checkout"), join(folder, "scratch")];
  const overtime = new AbortController();
  const timer = setTimeout(() => overtime.abort(), probeMs);
  try {
    await Promise.all([mkdir(checkout), mkdir(scratch)]);
    const outcome = await member.adapter.run({
      kind: "discuss",
      prompt: "This is a test of the connection. Answer with the message OK.",
      facts: { version: 1, kind: "discuss", probe: true, agent: member.agent, inputs: [], outputs: [], feedback: [] },
      checkout,
      scratch,
      outputs: [],
      isOutput: () => false,
      signal: AbortSignal.any([overtime.signal, ...(signal ? [signal] : [])]),
      onOutput() {},
    });
    if (outcome.end === "stopped") return `No answer came in ${probeMs / 1000} s.`;
    if (outcome.end !== "finished") return await member.secrets.redact(outcome.cause);
    await member.client.work.resume();
    return undefined;
  } finally {
    clearTimeout(timer);
    await removeFolder(folder);
  }
}

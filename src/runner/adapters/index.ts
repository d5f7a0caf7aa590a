import type { Adapter, Host, Outcome, Run } from "./adapter.ts";
import { brief } from "./failures.ts";
import type { AdapterSettings } from "./settings.ts";
import { priced } from "./usage.ts";

/** Each adapter brings a library, so only those in use are loaded. */
async function load(settings: AdapterSettings, host: Host): Promise<Adapter> {
  switch (settings.use) {
    case "command":
      return (await import("./command.ts")).commandAdapter(settings, host);
    case "claude":
      return (await import("./claude.ts")).claudeAdapter(settings, host);
    case "codex":
      return (await import("./codex.ts")).codexAdapter(settings, host);
    case "acp":
      return (await import("./acp.ts")).acpAdapter(settings, host);
    case "model":
      return (await import("./model.ts")).modelAdapter(settings, host);
  }
}

export async function openAdapter(settings: AdapterSettings, host: Host): Promise<Adapter> {
  const adapter = await load(settings, host);

  async function run(run: Run): Promise<Outcome> {
    if (run.signal.aborted) return { end: "stopped", usage: {} };
    const outcome = await adapter
      .run(run)
      .catch((error: Error): Outcome => ({ end: "failed", cause: brief(error.message), usage: {} }));
    const usage = priced(outcome.usage, "price" in settings ? settings.price : undefined);
    // Whatever a program says while it is being ended is no answer.
    return run.signal.aborted ? { end: "stopped", usage } : { ...outcome, usage };
  }

  return { ...adapter, run };
}

import type { Adapter, Host, Outcome, Run, Usage } from "./adapter.ts";
import { brief } from "./failures.ts";
import type { AdapterSettings, Price } from "./settings.ts";

/** Each adapter brings a library, so only those in use are loaded. */
async function load(settings: AdapterSettings, host: Host): Promise<Adapter> {
  switch (settings.use) {
    case "command":
      return (await import("./command.ts")).commandAdapter(settings, host);
    default:
      throw new Error(`There is no adapter for ${settings.use} yet.`);
  }
}

function priced(usage: Usage, price: Price | undefined): Usage {
  const { inputTokens, outputTokens } = usage;
  if (price === undefined || inputTokens === undefined || outputTokens === undefined) return usage;
  return { ...usage, usd: (inputTokens * price.input + outputTokens * price.output) / 1e6 };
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

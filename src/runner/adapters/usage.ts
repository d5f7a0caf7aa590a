import { z } from "zod";
import type { Usage } from "./adapter.ts";
import type { Price } from "./settings.ts";

/** A count in a program's own report. One that is missing or absurd must not cost the run its answer. */
export const tokenCount = z.int().nonnegative().catch(0);

export function withTokens(usage: Usage, input: number, output: number): Usage {
  return { ...usage, inputTokens: (usage.inputTokens ?? 0) + input, outputTokens: (usage.outputTokens ?? 0) + output };
}

export function priced(usage: Usage, price: Price | undefined): Usage {
  const { inputTokens, outputTokens } = usage;
  if (price === undefined || inputTokens === undefined || outputTokens === undefined) return usage;
  return { ...usage, usd: (inputTokens * price.input + outputTokens * price.output) / 1e6 };
}

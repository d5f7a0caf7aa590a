import { z } from "zod";
import { failureKinds } from "../protocol/model/values.ts";
import { needKinds } from "../protocol/needs.ts";

const time = z.iso.datetime();

export const needOutput = z.object({
  kind: z.enum(needKinds),
  since: time,
  task: z.number().optional(),
  reference: z
    .string()
    .describe("Its task or else its pull request, such as #12, or a repository's name, or the roster's path."),
  title: z.string(),
  reason: z.string(),
});

export const digestQuery = z.object({
  since: z.string().max(50).optional().describe("A duration such as 7d, or a date or time. The default is 24h."),
});

export const digestOutput = z.object({
  hub: z.string(),
  since: time,
  until: time,
  needs: z.array(needOutput).describe("All that waits for a person now, the oldest first."),
  merged: z.array(z.object({ task: z.number(), title: z.string(), at: time })),
  failed: z.array(
    z.object({
      task: z.number().optional(),
      agent: z.string(),
      kind: z.enum(failureKinds),
      reason: z.string(),
      at: time,
    }),
  ),
  spent: z
    .array(z.object({ agent: z.string(), runs: z.number(), seconds: z.number(), tokens: z.number(), usd: z.number() }))
    .describe("As the runners report it."),
  text: z.string().describe("The same for a person to read, in the workspace's language."),
});
export type Digest = z.infer<typeof digestOutput>;

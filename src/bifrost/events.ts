import { z } from "zod";
import { lenses } from "../protocol/requests.ts";
import { actorSchema } from "../protocol/values.ts";

const common = { at: z.number(), session: z.string() };

export const turnSchema = z.object({
  by: actorSchema,
  at: z.number(),
  /** A display name. */
  speaker: z.string().optional(),
  message: z.string(),
  /** The agents that must answer it. */
  to: z.array(z.string()),
  /** Several targets that `main` is asked to pass it round to. */
  passTo: z.array(z.string()).optional(),
  lens: z.enum(lenses).optional(),
});

export const conclusionSchema = z.object({ agreements: z.string(), disagreements: z.string(), judgement: z.string() });

export const sessionEventSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("SessionOpened"), ...common, issue: z.number().optional() }),
  z.object({ type: z.literal("SessionThreaded"), ...common, issue: z.number() }),
  z.object({ type: z.literal("SessionTurnTaken"), ...common, turn: turnSchema }),
  z.object({ type: z.literal("SessionWentDormant"), ...common }),
  z.object({ type: z.literal("SessionEnded"), ...common, by: actorSchema, conclusion: conclusionSchema.optional() }),
]);

export type SessionEvent = z.infer<typeof sessionEventSchema>;

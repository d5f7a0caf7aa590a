import { z } from "zod";
import { lenses } from "../model/requests.ts";
import { actorSchema } from "../model/values.ts";

const common = { at: z.number(), session: z.string() };

/** An earlier session's conclusion that bears on a question. */
const relatedSchema = z.object({
  session: z.string(),
  issue: z.number().optional(),
  asker: z.string(),
  judgement: z.string(),
});

export const sessionTurnSchema = z.object({
  by: actorSchema,
  at: z.number(),
  /** The comment that it came in. An issue's body and an API call have none. */
  comment: z.number().optional(),
  /** A display name. */
  speaker: z.string().optional(),
  message: z.string(),
  /** The agents that must answer it. */
  to: z.array(z.string()),
  /** Several targets that `main` is asked to pass it round to. */
  passTo: z.array(z.string()).optional(),
  /** A question has one, and an answer has none. */
  lens: z.enum(lenses).optional(),
  /** Absent if the speaker turned context off. */
  context: z.object({ related: z.array(relatedSchema) }).optional(),
});

export const conclusionSchema = z.object({ agreements: z.string(), disagreements: z.string(), judgement: z.string() });

export const sessionEventSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("SessionOpened"), ...common, issue: z.number().optional() }),
  /** With no issue: its thread was deleted, and the next message gets a new one. */
  z.object({ type: z.literal("SessionThreaded"), ...common, issue: z.number().optional() }),
  z.object({ type: z.literal("SessionTurnTaken"), ...common, turn: sessionTurnSchema }),
  /** The text on GitHub has changed. The turn keeps what was first said. */
  z.object({ type: z.literal("SessionTurnEdited"), ...common, turn: z.number() }),
  z.object({ type: z.literal("SessionWentDormant"), ...common }),
  z.object({ type: z.literal("SessionEnded"), ...common, by: actorSchema, conclusion: conclusionSchema.optional() }),
]);

export type SessionEvent = z.infer<typeof sessionEventSchema>;

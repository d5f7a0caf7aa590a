import { type Digest, digestQuery } from "../../api/digest.ts";
import type { NeedView } from "../../render/digest-views.ts";
import { defaultSince, sinceForms, startOfDigest } from "../../text/since.ts";
import { digestOf, needsOf } from "../digest.ts";
import type { Caller } from "./caller.ts";
import { badRequest, parsed } from "./errors.ts";

export function digestFor({ store, workspace }: Caller, query: unknown, now: number): Promise<Digest> {
  const since = startOfDigest(parsed(digestQuery, query).since ?? defaultSince, now);
  if (since === undefined) throw badRequest(`since: expected ${sinceForms}.`);
  return digestOf(store, workspace, since, now);
}

/** The controller also answers for what is nobody's turn, such as a lock conflict or a late signer. */
export async function needsFor({ store, workspace, agent }: Caller, now: number): Promise<NeedView[] | undefined> {
  return agent.role === "controller" ? needsOf(store, workspace, now) : undefined;
}

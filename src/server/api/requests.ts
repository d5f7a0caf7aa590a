import type { z } from "zod";
import { specOf, type TaskCommand, takes } from "../../api/basics.ts";
import { customInputs, inputOf, type messageInput, type summaryInput } from "../../api/inputs.ts";
import type { Roster } from "../../protocol/identity/roster.ts";
import type { Problem } from "../../protocol/model/problems.ts";
import type { DispatchRequest, Request } from "../../protocol/model/requests.ts";
import { type CommentReading, readComment } from "../../syntax/comment.ts";
import { limits } from "../../syntax/limits.ts";
import { meansNothing, readEntries, withLineRange } from "../../syntax/paths.ts";
import { readOptionsFor } from "../../syntax/results.ts";
import { splitLines } from "../../text/normalize.ts";
import { redact } from "../../text/secrets.ts";
import { badRequest, parsed } from "./errors.ts";

/** What a body asks for, in the terms that a comment would be read into. */
export interface Asked extends CommentReading {
  /** Set if the number in the path is a pull request's in this content repository. */
  repository?: string;
}

function only(request: Request): Asked {
  return { requests: [request], problems: [] };
}

function unreadable(problem: Problem): Asked {
  return { requests: [], problems: [problem] };
}

/** Every text in a checked body, redacted and with plain line ends. */
export async function cleaned<Value>(value: Value): Promise<Value> {
  if (typeof value === "string") return (await redact(splitLines(value).join("\n"))) as Value;
  if (typeof value !== "object" || value === null) return value;
  const entries = [];
  for (const [name, each] of Object.entries(value)) entries.push([name, await cleaned(each)]);
  return Array.isArray(value) ? (entries.map(([, each]) => each) as Value) : Object.fromEntries(entries);
}

/** An entry is read as it would be in a comment, so `a.md, b.md` is two. */
function entriesIn(typed: string[]): string[] | undefined {
  const lists = typed.map((entry) => (entry.length > limits.field ? undefined : readEntries(entry)));
  const entries = lists.flatMap((list) => list ?? []);
  return lists.includes(undefined) || entries.length > limits.paths ? undefined : entries;
}

const dispatchWithSigner = customInputs.dispatch.required({ signer: true });
type DispatchInput = z.output<typeof customInputs.dispatch>;

/** The fields that a flow is to fill. With no flow in sight, only the signer is ever required. */
function omittedIn(input: DispatchInput, roster: Roster): DispatchRequest["omitted"] {
  const mayHaveFlow = readOptionsFor(roster).hasFlows && input.flow !== null;
  if (!mayHaveFlow && input.signer === undefined) throw badRequest("signer: a dispatch with no flow must name one.");
  const usesFlow = mayHaveFlow && (input.signer === undefined || (input.flow ?? roster.defaultFlow) !== undefined);
  const omitted = (["inputs", "expect", "signer"] as const).filter((field) => input[field] === undefined);
  return usesFlow && omitted.length > 0 ? omitted : undefined;
}

function dispatchIn(given: DispatchInput, roster: Roster): Asked {
  const flow = typeof given.flow === "string" && meansNothing(given.flow) ? null : given.flow;
  const omitted = omittedIn({ ...given, flow }, roster);
  const after = given.after?.map((each) => (typeof each === "number" ? `#${each}` : each));
  // In this order, a released client's request keeps the fingerprint that its idempotency key is stored with.
  const { agent, task, inputs: typed = [], outputs: paths, expect = "", signer = "", ...rest } = given;
  const input = { agent, task, inputs: typed, outputs: paths, expect, signer, ...rest, flow, after, omitted };
  const long = [input.inputs, input.outputs].some((typed) => typed.join("").length > limits.field);
  if (long) return unreadable({ code: "too-long", kind: "dispatch", detail: `characters > ${limits.field}` });
  const [inputs, outputs] = [entriesIn(input.inputs), entriesIn(input.outputs)];
  if (!inputs || !outputs)
    return unreadable({ code: "too-long", kind: "dispatch", detail: `entries > ${limits.paths}` });
  return only({
    ...input,
    kind: "dispatch",
    inputs: inputs.map(withLineRange),
    outputs: [...new Set(outputs)].map((path) => (/^commit$/i.test(path) ? "commit" : path)),
    expect: meansNothing(input.expect) ? "" : input.expect,
  });
}

export async function commandIn(kind: TaskCommand, body: unknown, roster: Roster): Promise<Asked> {
  if (kind === "dispatch") {
    const schema = readOptionsFor(roster).hasFlows ? customInputs.dispatch : dispatchWithSigner;
    return dispatchIn(await cleaned(parsed(schema, body)), roster);
  }
  const { repository, ...fields } = (await cleaned(parsed(inputOf(kind), body))) as Record<string, string | undefined>;
  const needsText = takes(kind, "text") || specOf(kind).prose === "many-lines";
  if (needsText && !(fields.reason ?? fields.text)) return unreadable({ code: "missing-reason", kind });
  return { ...only({ ...fields, kind } as Request), repository };
}

export function commandsIn(text: string, roster: Roster): Promise<Asked> {
  return readComment(text, readOptionsFor(roster));
}

/** A message is only ever text, except that it may be the summary, and may not hold a dispatch. */
export async function messageIn(session: string, input: z.output<typeof messageInput>, roster: Roster): Promise<Asked> {
  const { requests, problems } = await commandsIn(input.message, roster);
  const summary = requests.find((request) => request.kind === "summary");
  if (summary) return only({ ...summary, session });
  const problem = problems.find(({ kind }) => kind === "summary");
  if (problem) return unreadable(problem);
  const message: Request = {
    ...input,
    kind: "bifrost",
    session,
    message: input.message.trim(),
    context: input.context && undefined,
  };
  return { requests: [message, ...requests.filter(({ kind }) => kind === "dispatch")], problems: [] };
}

export function summaryIn(session: string, input: z.output<typeof summaryInput>): Asked {
  const sections = { 一致的观点: input.agreements, 分歧点: input.disagreements, 我的综合判断: input.judgement };
  const missing = Object.entries(sections).flatMap(([name, text]) => (text ? [] : [name]));
  if (missing.length > 0) return unreadable({ code: "missing-section", kind: "summary", detail: missing.join(", ") });
  return only({ ...input, kind: "summary", session });
}

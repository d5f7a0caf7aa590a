import { randomUUID } from "node:crypto";
import { EnvHttpProxyAgent, request } from "undici";
import { z } from "zod";
import { oneLine } from "../text/markdown.ts";
import type { Receiver } from "./receivers.ts";
import { type Letter, type Service, services } from "./services.ts";

export const sendTimeoutMs = 10_000;
const maxAnswerBytes = 16 * 1024;
const longestPauseMs = 3_600_000;

/** Why a message was not taken. `pauseMs` is how long the receiver wants to be left alone. */
export interface Refusal {
  reason: string;
  pauseMs?: number;
}

interface Answer {
  status: number;
  retryAfter: string;
  text: string;
}

const verdictSchema = z.union([
  z.object({ code: z.number(), msg: z.string().optional() }),
  z
    .object({ errcode: z.number(), errmsg: z.string().optional() })
    .transform(({ errcode, errmsg }) => ({ code: errcode, msg: errmsg })),
]);

export function newMessageId(): string {
  return `msg_${randomUUID().replaceAll("-", "")}`;
}

/** It follows no redirect, so a message goes only where the operator's file says. */
async function post(receiver: Receiver, letter: Letter, signal: AbortSignal): Promise<Answer> {
  const { url, body, headers } = services[receiver.kind].post(receiver, letter);
  const dispatcher = new EnvHttpProxyAgent();
  try {
    const response = await request(url, {
      method: "POST",
      headers: { "content-type": "application/json; charset=utf-8", "user-agent": "paidan", ...headers },
      body,
      dispatcher,
      signal,
    });
    let bytes = Buffer.alloc(0);
    for await (const chunk of response.body) {
      bytes = Buffer.concat([bytes, chunk]);
      if (bytes.length > maxAnswerBytes) break;
    }
    return { status: response.statusCode, retryAfter: `${response.headers["retry-after"]}`, text: `${bytes}` };
  } finally {
    await dispatcher.destroy();
  }
}

function verdictIn(text: string): { code: number; msg?: string } | undefined {
  try {
    return verdictSchema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** An answer may repeat the address, whose path and query are secrets. */
function quoted(text: string, { url, secret = "" }: Receiver): string {
  const { pathname, searchParams } = new URL(url);
  const secrets = [secret, ...pathname.split("/"), ...searchParams.values()].filter(({ length }) => length >= 8);
  const safe = secrets.reduce((left, each) => left.replaceAll(each, "[redacted]"), text);
  return /^\s*(<|$)/.test(safe) ? "" : ` (${oneLine(safe, 200)})`;
}

function refusalIn({ status, retryAfter, text }: Answer, receiver: Receiver, now: number): Refusal | undefined {
  const { answersInJson, receipt, advice }: Service = services[receiver.kind];
  const verdict = answersInJson && verdictIn(text);
  const isLimit = verdict !== undefined && answersInJson?.limitCodes.includes(verdict.code);
  if (status === 429 || isLimit) {
    const asked = /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - now;
    const pauseMs = Math.min(asked >= 0 ? asked : (answersInJson?.limitMs ?? 60_000), longestPauseMs);
    return { reason: `It has had too many messages, and takes none for ${Math.ceil(pauseMs / 1000)} s.`, pauseMs };
  }
  if (verdict && verdict.code !== 0)
    return { reason: `It answered with error ${verdict.code}${quoted(verdict.msg ?? "", receiver)}. ${advice}` };
  if (status >= 500) return { reason: `It answered with status ${status}, so the fault is on its side.` };
  if (status >= 400) return { reason: `It answered with status ${status}${quoted(text, receiver)}. ${advice}` };
  if (status >= 300) return { reason: "It answered with a redirect, which is not followed. Give the final address." };
  const isTaken = answersInJson ? verdict !== undefined : receipt === undefined || text.trim() === receipt;
  return isTaken ? undefined : { reason: `It did not answer as ${receiver.kind} does. Check kind and url.` };
}

/** Posts one message once. Undefined means that the receiver took it. */
export async function send(receiver: Receiver, letter: Letter, cutOff?: AbortSignal): Promise<Refusal | undefined> {
  const timeout = AbortSignal.timeout(sendTimeoutMs);
  try {
    const answer = await post(receiver, letter, cutOff ? AbortSignal.any([timeout, cutOff]) : timeout);
    return refusalIn(answer, receiver, letter.now);
  } catch (error) {
    if (timeout.aborted) return { reason: `It did not answer within ${sendTimeoutMs / 1000} s.` };
    if (cutOff?.aborted) return { reason: "The server stopped before it answered." };
    const { code, name } = error as NodeJS.ErrnoException;
    return { reason: `It could not be reached (${code ?? name}). Check url, and HTTPS_PROXY if you need a proxy.` };
  }
}

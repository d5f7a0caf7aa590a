import { buffer } from "node:stream/consumers";
import { InvalidArgumentError } from "commander";
import { defaultPort } from "../api/basics.ts";
import type { ErrorOutput } from "../api/outputs.ts";
import { Refused, Unreachable } from "./transport.ts";

export type Environment = Record<string, string | undefined>;

/** What a command touches outside itself. */
export interface Terminal {
  env: Environment;
  out(text: string): void;
  warn(text: string): void;
  readInput(): Promise<string>;
  pause?(milliseconds: number): Promise<void>;
}

/** Other agents' text must not steer the terminal that shows it. */
function harmless(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, "");
}

/** `what` names the source in the message. */
export async function textOf(bytes: Uint8Array, what: string): Promise<string> {
  // Loaded here, since most runs read no bytes and should start quickly.
  const { decodeText } = await import("../text/decode.ts");
  const text = decodeText(bytes);
  if (text === undefined) throw usageError("bad-request", `${what} is not UTF-8 text.`, "Save it as UTF-8.");
  return text;
}

export const processTerminal: Terminal = {
  env: process.env,
  out: (text) => console.log(harmless(text)),
  warn: (text) => console.error(harmless(text)),
  readInput: async () => textOf(await buffer(process.stdin), "Standard input"),
};

export const exitCodes = { done: 0, refused: 1, usage: 2, token: 3, unreachable: 4, pending: 5 } as const;

export function usageError(code: string, message: string, next: string): Refused {
  return new Refused(400, { code, message, next });
}

export function serverAddress(typed: string | undefined, port: string | number = defaultPort): string {
  const address = typed?.trim() || `http://127.0.0.1:${port}`;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return address;
  throw usageError(
    "bad-address",
    "The server's address is not a plain http or https URL.",
    "Write it like http://127.0.0.1:8765.",
  );
}

export function numberFrom(min: number, max: number, whole = true): (typed: string) => number {
  return (typed) => {
    const value = typed.trim() === "" ? Number.NaN : Number(typed);
    if (value >= min && value <= max && (!whole || Number.isInteger(value))) return value;
    throw new InvalidArgumentError(`Expected a ${whole ? "whole " : ""}number from ${min} to ${max}.`);
  };
}

export function describeError(error: Refused | Unreachable): ErrorOutput["error"] {
  if (error instanceof Refused)
    return {
      code: error.code,
      message: error.message,
      next: error.next,
      objected: error.objected,
      problems: error.problems,
    };
  return {
    code: "unreachable",
    message: error.message,
    next: "Check the address and that the server runs, then try again.",
  };
}

/** Shows a refusal or an outage and gives its exit code. Anything else is a bug, and is thrown on. */
export function report(error: unknown, json: boolean | undefined, terminal: Terminal): number {
  if (!(error instanceof Refused || error instanceof Unreachable)) throw error;
  const described = describeError(error);
  const { code, message, next } = described;
  const status = error instanceof Refused ? "refused" : "unreachable";
  if (json) terminal.out(JSON.stringify({ status, error: described }));
  else terminal.warn(`${code}: ${message}\nNext: ${next}`);
  if (error instanceof Unreachable) return exitCodes.unreachable;
  return error.status === 401 ? exitCodes.token : error.status === 400 ? exitCodes.usage : exitCodes.refused;
}

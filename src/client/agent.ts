import { randomUUID } from "node:crypto";
import type { Receipt } from "../api/outputs.ts";
import { Backlog } from "./bifrost/backlog.ts";
import { PaidanClient } from "./client.ts";
import { showTask } from "./show.ts";
import { exitCodes, report, serverAddress, type Terminal } from "./terminal.ts";
import { type ClientOptions, Refused, Unreachable } from "./transport.ts";

export interface Common {
  json?: boolean;
  retries?: number;
  /** Also show the queued Bifrost messages that are meant for this agent. */
  showsIncoming?: boolean;
}

export interface Shown {
  json: object;
  text: string;
  exitCode?: number;
}

export function connectionOf({ env, pause }: Terminal): ClientOptions {
  const token = (env.PAIDAN_TOKEN || env.BIFROST_TOKEN)?.trim();
  if (token) return { url: serverAddress(env.PAIDAN_URL || env.BIFROST_URL), token, pause };
  throw new Refused(401, {
    code: "bad-token",
    message: "PAIDAN_TOKEN is not set.",
    next: "Ask the operator to run: paidan token create <agent> --repo <owner/hub>",
  });
}

/** Runs one of the agents' commands, prints its result and returns its exit code. */
export async function asAgent(
  options: Common,
  terminal: Terminal,
  work: (client: PaidanClient) => Promise<Shown>,
): Promise<number> {
  try {
    const connection = connectionOf(terminal);
    const backlog = new Backlog(
      new PaidanClient({ ...connection, retries: 0, timeout: 20 }),
      connection.token,
      terminal,
    );
    // Before the work, which may be a wait for the answer to a message that is still queued.
    await backlog.flushInPassing();
    if (options.showsIncoming) await backlog.showIncoming();
    const { json, text, exitCode } = await work(new PaidanClient({ ...connection, retries: options.retries }));
    terminal.out(options.json ? JSON.stringify(json) : text);
    return exitCode ?? exitCodes.done;
  } catch (error) {
    return report(error, options.json, terminal);
  }
}

/** When the outcome is unknown, the caller is given the key that makes a repeat safe. */
export async function write(given: string | undefined, send: (key: string) => Promise<Receipt>): Promise<Shown> {
  const key = given ?? randomUUID();
  const receipt = await send(key).catch((error: unknown) => {
    throw error instanceof Unreachable
      ? new Unreachable(`${error.message} To repeat it safely, add --key ${key}`)
      : error;
  });
  if (receipt.status === "accepted")
    return { json: receipt, text: `Accepted.${receipt.task ? `\n${showTask(receipt.task)}` : ""}` };
  const text = `Stored, but not judged yet. To learn the outcome, repeat the command with --key ${key}`;
  return { json: { ...receipt, key }, text, exitCode: exitCodes.pending };
}

import type { AnyMessage, Stream } from "@agentclientprotocol/sdk";
import { z } from "zod";
import type { Run } from "./adapter.ts";
import { eventOn } from "./json-lines.ts";
import type { Exit } from "./process.ts";
import type { Program } from "./program.ts";

/** Each one waits in the runner's memory, perhaps with a file's text. */
const maxOpenRequests = 64;

const rpcMessage = z.looseObject({
  jsonrpc: z.literal("2.0"),
  id: z.union([z.string(), z.number()]).optional(),
  method: z.string().optional(),
});

export interface Transport extends Stream {
  /** Ends the program, if it has not ended. */
  close(): Promise<Exit>;
}

/**
 * Starts the program, and carries requests and their answers between it and the library. The library would complain on
 * the runner's terminal of a banner, a stray answer or a newer kind of notification, so none of those reaches it.
 */
export function startTransport(program: Program, run: Run, onNotification: (message: unknown) => void): Transport {
  const awaited = new Set<unknown>();
  let openRequests = 0;
  let incoming: ReadableStreamDefaultController<AnyMessage> | undefined;
  const readable = new ReadableStream<AnyMessage>({
    start(controller) {
      incoming = controller;
    },
    cancel() {
      incoming = undefined;
    },
  });
  let isFlooded = false;
  const started = program.start(run, [], (line) => {
    const message = isFlooded ? undefined : eventOn(line, rpcMessage);
    if (message === undefined) return;
    if (message.id === undefined) onNotification(message);
    else if (message.method !== undefined && ++openRequests > maxOpenRequests) {
      isFlooded = true;
      started.stop();
    } else if (message.method !== undefined || awaited.delete(message.id)) incoming?.enqueue(message as AnyMessage);
  });
  const writable = new WritableStream<AnyMessage>({
    async write(message) {
      if ("method" in message && "id" in message) awaited.add(message.id);
      await new Promise((resolve) => started.stdin.write(`${JSON.stringify(message)}\n`, resolve));
      if (!("method" in message)) openRequests--;
    },
  });
  const exited = started.exit.finally(() => incoming?.close());

  async function close(): Promise<Exit> {
    started.stop();
    const exit = await exited;
    return isFlooded ? { ...exit, how: `had more than ${maxOpenRequests} requests open at once` } : exit;
  }
  return { readable, writable, close };
}

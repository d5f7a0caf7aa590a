import type { Runtime } from "../engine/runtime.ts";
import type { Notifier } from "../notify/notifier.ts";
import { type Receiver, ReceiversError, readReceivers } from "../notify/receivers.ts";
import { UsageError } from "./usage-error.ts";

export interface NotifySettings {
  receivers: Receiver[];
  /** Where people reach the server, for links to the board. */
  serverUrl?: string;
}

type Variables = Record<string, string | undefined>;

function serverUrlIn({ PAIDAN_URL }: Variables): string | undefined {
  const url = PAIDAN_URL?.trim();
  if (!url) return undefined;
  if (/^https?:\/\//i.test(url) && URL.canParse(url)) return new URL(url).origin;
  throw new UsageError("PAIDAN_URL is not valid: expected the server's address, such as https://paidan.example.com.");
}

export function readNotifySettings(env: Variables): NotifySettings | undefined {
  const path = env.PAIDAN_NOTIFY?.trim();
  try {
    return path ? { receivers: readReceivers(path), serverUrl: serverUrlIn(env) } : undefined;
  } catch (error) {
    throw error instanceof ReceiversError ? new UsageError(`PAIDAN_NOTIFY is not valid: ${error.message}`) : error;
  }
}

/** A server with no receivers does not load the code that sends. */
export async function notifierFor(
  runtime: Runtime,
  settings: NotifySettings | undefined,
): Promise<Notifier | undefined> {
  if (!settings?.receivers.length) return undefined;
  const [{ Notifier }, { siteOf }] = await Promise.all([import("../notify/notifier.ts"), import("./board/parts.ts")]);
  const sites = { server: settings.serverUrl, github: siteOf(runtime.github.credentials.apiUrl) };
  return new Notifier(runtime, settings.receivers, sites);
}

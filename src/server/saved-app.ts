import { createPublicKey } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { Credentials } from "../github/client/client.ts";
import { UsageError } from "./usage-error.ts";

const savedSchema = z.object({
  version: z.literal(1),
  appId: z.int().positive(),
  privateKey: z.string(),
  webhookSecret: z.string().optional(),
  apiUrl: z.string(),
});

export function savedAppPath(folder: string): string {
  return join(folder, "app.json");
}

export function publicKeyPath(folder: string): string {
  return join(folder, "app.pub.pem");
}

/** Never replaces a saved App, whose key may exist nowhere else. */
export function saveApp(folder: string, credentials: Credentials): void {
  const text = `${JSON.stringify({ version: 1, ...credentials }, null, 2)}\n`;
  const path = savedAppPath(folder);
  if (existsSync(path)) throw new Error(`${path} has appeared since setup began, and must be moved away.`);
  writeFileSync(publicKeyPath(folder), createPublicKey(credentials.privateKey).export({ type: "spki", format: "pem" }));
  writeFileSync(path, text, { mode: 0o600, flag: "wx", flush: true });
}

export function readSavedApp(folder: string): Credentials | undefined {
  const path = savedAppPath(folder);
  if (!existsSync(path)) return undefined;
  try {
    return savedSchema.parse(JSON.parse(readFileSync(path, "utf8")));
  } catch (error) {
    // A parser's message would quote the key.
    const cause = (error as NodeJS.ErrnoException).code ?? "it is not as `paidan setup` saved it";
    throw new UsageError(`Can't read ${path} (${cause}). Mend it, or set APP_ID and PRIVATE_KEY_PATH instead.`);
  }
}

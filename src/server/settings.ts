import { createPrivateKey } from "node:crypto";
import { readFileSync } from "node:fs";
import envPaths from "env-paths";
import { z } from "zod";
import type { Credentials } from "../github/client/client.ts";
import { milliseconds } from "../protocol/identity/roster.ts";
import type { StoreLocation } from "../store/store.ts";
import { type NotifySettings, readNotifySettings } from "./notifications.ts";
import { readSavedApp } from "./saved-app.ts";
import { UsageError } from "./usage-error.ts";

export type Environment = Record<string, string | undefined>;

export interface Settings {
  credentials: Credentials;
  store: StoreLocation;
  host: string;
  port: number;
  sweepMs: number;
  /** Set with --poll, unless PAIDAN_SWEEP fixes the interval. */
  pollMs?: number;
  /** How long after a lost replica's last write to GitHub another may go on with its work. */
  takeoverMs: number;
  pacing: boolean;
  logLevel: string;
  notify?: NotifySettings;
}

function setting<Value>(env: Environment, name: string, schema: z.ZodType<Value>, expected: string): Value {
  const value = env[name]?.trim() || undefined;
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new UsageError(`${name} is ${value === undefined ? "not set" : "not valid"}: expected ${expected}.`);
}

const wholeNumber = z.string().regex(/^\d+$/).transform(Number);

export function privateKeyOf(env: Environment): string {
  const name = env.PRIVATE_KEY || !env.PRIVATE_KEY_PATH ? "PRIVATE_KEY" : "PRIVATE_KEY_PATH";
  const value = setting(env, name, z.string(), "the App's private key in PEM, or its file in PRIVATE_KEY_PATH");
  try {
    const text = name === "PRIVATE_KEY" ? value.replaceAll("\\n", "\n") : readFileSync(value, "utf8");
    const key = createPrivateKey(text.includes("-----") ? text : Buffer.from(text, "base64"));
    if (key.asymmetricKeyType !== "rsa") throw new Error("not an RSA key");
    return key.export({ type: "pkcs8", format: "pem" }).toString();
  } catch (error) {
    // A file error's message repeats the path, which by mistake may be the key itself.
    const { code, message } = error as NodeJS.ErrnoException;
    throw new UsageError(`${name} does not give the App's private key in PEM (${code ?? message}).`);
  }
}

export function dataFolder(env: Environment): string {
  return env.PAIDAN_DATA?.trim() || envPaths("paidan", { suffix: "" }).data;
}

export function readStoreLocation(env: Environment): StoreLocation {
  const url = setting(
    env,
    "DATABASE_URL",
    z
      .string()
      .regex(/^postgres(ql)?:\/\//)
      .optional(),
    "postgres://…",
  );
  return url === undefined ? { folder: dataFolder(env) } : { url };
}

/** Fills in what `paidan setup` saved. The environment wins, and takes nothing from a saved App that is another. */
export function withSavedApp(env: Environment): Environment {
  const given = (name: string): string | undefined => env[name]?.trim() || undefined;
  const hasKey = given("PRIVATE_KEY") ?? given("PRIVATE_KEY_PATH");
  let saved: Credentials | undefined;
  try {
    saved = readSavedApp(dataFolder(env));
  } catch (error) {
    if (!given("APP_ID") || !hasKey) throw error;
  }
  if (!saved || Number(given("APP_ID") ?? saved.appId) !== saved.appId) return env;
  return {
    ...env,
    APP_ID: `${saved.appId}`,
    ...(hasKey ? {} : { PRIVATE_KEY: saved.privateKey }),
    WEBHOOK_SECRET: given("WEBHOOK_SECRET") ?? saved.webhookSecret,
    GITHUB_API_URL: given("GITHUB_API_URL") ?? saved.apiUrl,
  };
}

export function readAppId(env: Environment): number {
  const expected = "the App's numeric id; `paidan setup` registers an App";
  return setting(env, "APP_ID", wholeNumber.pipe(z.number().positive()), expected);
}

export function readApiUrl(env: Environment): string {
  const apiUrl = z.url({ protocol: /^https?$/ }).default("https://api.github.com");
  return setting(env, "GITHUB_API_URL", apiUrl, "an http or https URL").replace(/\/+$/, "");
}

/** With `poll`, no webhook secret is needed, and without one no webhooks are taken. */
export function readCredentials(given: Environment, { poll }: { poll: boolean }): Credentials {
  const env = withSavedApp(given);
  const secret = poll ? z.string().optional() : z.string();
  return {
    appId: readAppId(env),
    privateKey: privateKeyOf(env),
    webhookSecret: setting(env, "WEBHOOK_SECRET", secret, "the App's webhook secret; or run `paidan serve --poll`"),
    apiUrl: readApiUrl(env),
  };
}

export function readSettings(env: Environment, options: { poll: boolean }): Settings {
  const duration = (standard: string): z.ZodType<number> =>
    z
      .string()
      .regex(/[a-z]$/i)
      .default(standard)
      .transform(milliseconds)
      .pipe(z.number().min(100));
  const levels = ["fatal", "error", "warn", "info", "debug", "trace", "silent"];
  const oneOf = (words: string[], standard: string): z.ZodType<string> =>
    z.string().toLowerCase().default(standard).pipe(z.enum(words));
  return {
    credentials: readCredentials(env, options),
    store: readStoreLocation(env),
    host: setting(env, "HOST", z.string().default("127.0.0.1"), "an address to listen on"),
    port: setting(env, "PORT", wholeNumber.pipe(z.number().max(65535)).default(8765), "a port from 0 to 65535"),
    sweepMs: setting(env, "PAIDAN_SWEEP", duration("60s"), "a duration with its unit, such as 60s"),
    pollMs: options.poll && !env.PAIDAN_SWEEP?.trim() ? 2000 : undefined,
    takeoverMs: setting(env, "PAIDAN_TAKEOVER", duration("20s"), "a duration with its unit, such as 20s"),
    pacing: setting(env, "PAIDAN_PACING", oneOf(["on", "off"], "on"), "on or off") === "on",
    logLevel: setting(env, "LOG_LEVEL", oneOf(levels, "info"), levels.join(", ")),
    notify: readNotifySettings(env),
  };
}

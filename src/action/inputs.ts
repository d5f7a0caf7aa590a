import { createPublicKey, type KeyObject } from "node:crypto";
import { cleanPattern } from "../protocol/model/paths.ts";

export type Environment = Record<string, string | undefined>;

export interface Inputs {
  appId: number;
  token: string;
  pull?: number;
  commit?: string;
  waitMs: number;
  patterns: string[];
  requireVerdict: boolean;
  keys: KeyObject[];
  hub?: string;
  hubToken?: string;
  recordsBranch?: string;
  ledgerHead?: string;
}

const maxPatterns = 1000;
const maxWaitSeconds = 3600;

function patternsIn(text: string): string[] {
  const lines = text.split(/\r\n?|\n/).filter((line) => line.trim() !== "");
  if (lines.length > maxPatterns) throw new Error(`The input paths has over ${maxPatterns} lines. Name their folder.`);
  return lines.map((line) => {
    const pattern = cleanPattern(line.replace(/^\s*- /, ""));
    if (pattern !== undefined && !pattern.startsWith("!")) return pattern;
    throw new Error(`The input paths takes files, folders and globs inside the repository, not "${line.trim()}".`);
  });
}

function keysIn(text: string): KeyObject[] {
  if (text.includes("PRIVATE KEY"))
    throw new Error(
      "The input public-key holds a private key. Give its public half, which `paidan public-key` prints.",
    );
  const blocks = [...text.replaceAll("\\n", "\n").matchAll(/-----BEGIN ((?:RSA )?PUBLIC KEY)-----([^-]+)-----END/g)];
  try {
    const keys = blocks.map(([, kind, body = ""]) =>
      createPublicKey({
        key: Buffer.from(body, "base64"),
        format: "der",
        type: kind === "PUBLIC KEY" ? "spki" : "pkcs1",
      }),
    );
    if (keys.length > 0) return keys;
  } catch {
    // OpenSSL's own message does not name the input.
  }
  throw new Error("The input public-key is not a public key in PEM. Give what `paidan public-key` prints.");
}

export function readInputs(env: Environment): Inputs {
  const typed = (name: string): string | undefined => env[`INPUT_${name.toUpperCase()}`];
  const read = (name: string, form = /./, expected = ""): string | undefined => {
    const value = typed(name)?.trim();
    if (!value) return undefined;
    if (!form.test(value)) throw new Error(`The input ${name} takes ${expected}.`);
    return value;
  };
  // An unset variable expands to nothing, which must not switch a check off. So the default is a word.
  const unlessNone = (name: string): string | undefined => {
    const value = typed(name)?.trim() ?? "none";
    if (value === "") throw new Error(`The input ${name} is empty. Set its variable, or leave the input out.`);
    return value === "none" ? undefined : value;
  };
  const [appId, token] = [read("app-id", /^[1-9]\d*$/, "the App's numeric id"), read("token")];
  if (!appId) throw new Error("The input app-id is missing. Give the App's numeric id, which `paidan doctor` prints.");
  if (!token) throw new Error("The input token is empty. Leave it out to use the workflow's own.");
  const pull = read("pull-request", /^#?[1-9]\d*$/, "a number")?.replace("#", "");
  const wait = Number(read("wait", /^\d+s?$/, "a number of seconds")?.replace("s", "") ?? 30);
  if (wait > maxWaitSeconds) throw new Error(`The input wait takes at most ${maxWaitSeconds} seconds.`);
  const key = unlessNone("public-key");
  const inputs: Inputs = {
    appId: Number(appId),
    token,
    pull: pull === undefined ? undefined : Number(pull),
    commit: read("commit", /^[\da-f]{40}$/i, "a commit's full hash")?.toLowerCase(),
    waitMs: wait * 1000,
    patterns: patternsIn(unlessNone("paths") ?? ""),
    requireVerdict: read("require-verdict", /^(true|false)$/i, "true or false")?.toLowerCase() !== "false",
    keys: key === undefined ? [] : keysIn(key),
    hub: read("hub", /^[\w-]+\/[\w.-]+$/, "owner/name"),
    hubToken: read("hub-token"),
    recordsBranch: read("records-branch"),
    ledgerHead: read("ledger-head", /^[\da-f]{12,64}$/i, "a ledger hash, or at least its first 12 digits"),
  };
  if (inputs.ledgerHead && !key) throw new Error("The input ledger-head needs public-key.");
  if (!inputs.requireVerdict && inputs.patterns.length === 0 && !key) {
    throw new Error("With require-verdict: false there is nothing to check. Give paths or public-key.");
  }
  return inputs;
}

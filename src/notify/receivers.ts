import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { isNode, isSeq, LineCounter, parseDocument } from "yaml";
import { z } from "zod";
import { sameName } from "../protocol/identity/roster.ts";
import type { Workspace } from "../protocol/model/workspace.ts";
import { decodeText } from "../text/decode.ts";
import { withoutInvisibles } from "../text/normalize.ts";

export const receiverKinds = ["feishu", "dingtalk", "wecom", "slack", "webhook"] as const;
export type ReceiverKind = (typeof receiverKinds)[number];

const otherNames = new Map([
  ["lark", "feishu"],
  ["飞书", "feishu"],
  ["钉钉", "dingtalk"],
  ["企业微信", "wecom"],
]);
const maxBytes = 64 * 1024;
const maxReceivers = 100;
const keys = "kind, url, secret, repo, digest and timezone";

/** No message quotes a value of the file, since any of them may be a secret in the wrong place. */
export class ReceiversError extends Error {}

function isTimeZone(timeZone: string): boolean {
  try {
    new Intl.DateTimeFormat("en", { timeZone });
    return true;
  } catch {
    return false;
  }
}

function typed(expected: string) {
  return z.string({ error: `expected ${expected}` }).trim();
}

function isAddress(url: string): boolean {
  if (!/^https?:\/\/\S+$/i.test(url) || !URL.canParse(url)) return false;
  const { username, password } = new URL(url);
  return username + password === "";
}

const oneOfKinds = `one of ${receiverKinds.join(", ")}`;
const entrySchema = z
  .strictObject(
    {
      kind: typed(oneOfKinds)
        .toLowerCase()
        .transform((name) => otherNames.get(name) ?? name)
        .pipe(z.enum(receiverKinds, { error: `expected ${oneOfKinds}` })),
      url: typed("the webhook's address")
        .refine(isAddress, "expected an address that starts with https://, with no space, user name or password")
        .transform((url) => new URL(url).href),
      secret: typed("the signing secret").optional(),
      repo: typed("one repository, as owner/hub")
        .transform((name) => name.replace(/^https?:\/\/[^/]+\//i, "").replace(/(\.git)?\/?$/, ""))
        .pipe(z.string().regex(/^[\w-]+\/[\w.-]+$/, "expected one repository, as owner/hub"))
        .optional(),
      digest: typed("a time such as 09:00, or off")
        .normalize("NFKC")
        .toLowerCase()
        .regex(/^(([01]?\d|2[0-3]):[0-5]\d|off|false|no)$/, "expected a time such as 09:00, or off")
        .transform((time) => (time.includes(":") ? time.padStart(5, "0") : undefined))
        .prefault("09:00"),
      timezone: typed("a time zone").refine(isTimeZone, "expected a time zone such as Asia/Shanghai").optional(),
    },
    {
      error: ({ code }) => (code === "unrecognized_keys" ? `no such key; there are ${keys}` : "expected kind and url"),
    },
  )
  .refine(({ kind, secret }) => kind !== "webhook" || !secret?.startsWith("whsec_") || isBase64(secret.slice(6)), {
    path: ["secret"],
    error: "expected Base64 after whsec_",
  });

export function isBase64(text: string): boolean {
  return /^[A-Za-z\d+/]{2,}={0,2}$/.test(text) && text.replace(/=+$/, "").length % 4 !== 1;
}

export interface Receiver extends z.infer<typeof entrySchema> {
  /** The same for entries with one address, which share that address's limits. It gives nothing away. */
  id: string;
  /** For logs and the terminal. It holds the host, but not the rest of the address, which is a secret. */
  name: string;
}

export function parseReceivers(saved: string, path: string): Receiver[] {
  // What a paste from a chat or a web page brings along. Lines keep their numbers.
  const text = withoutInvisibles(saved)
    .replace(/\r\n?/g, "\n")
    .replace(/[\u00a0\u3000]/g, " ")
    .replace(/[“”]/g, '"')
    .replace(/^```.*$/gm, "")
    .replace(/^([ -]*[A-Za-z]+) ?[:：](?!\/\/) */gm, (_, key: string) => `${key.toLowerCase()}: `);
  const lineCounter = new LineCounter();
  // The failsafe schema keeps every value as typed, so that a secret such as 0123 is no number.
  const document = parseDocument(text, { lineCounter, schema: "failsafe", logLevel: "error" });
  const lineAt = (offset = 0): number => lineCounter.linePos(offset).line;
  const fault = (offset: number | undefined, cause: string): ReceiversError =>
    new ReceiversError(`${path}:${lineAt(offset)}: ${cause}.`);
  const [error] = document.errors;
  if (error) throw fault(error.pos[0], `this is not valid YAML (${error.code.toLowerCase().replaceAll("_", " ")})`);
  const list = document.contents;
  if (list === null) return [];
  if (!isSeq(list)) throw fault(list.range[0], 'expected a list, each of whose entries starts with "- kind:"');
  if (list.items.length > maxReceivers) throw fault(0, `there are over ${maxReceivers} receivers`);
  let entries: unknown[];
  try {
    // A key with nothing after it reads as left out.
    entries = document.toJS({ reviver: (key, value) => (value === "" && /\D/.test(`${key}`) ? undefined : value) });
  } catch {
    throw fault(0, "a value starts with *, which YAML reads as an alias. Put it in quotes");
  }
  return list.items.map((item, index) => {
    const result = entrySchema.safeParse(entries[index]);
    if (!result.success) {
      const [issue] = result.error.issues;
      const value = document.getIn([index, issue?.code === "unrecognized_keys" ? issue.keys[0] : issue?.path[0]], true);
      throw fault(
        (isNode(value) ? value : item).range?.[0],
        [issue?.path[0], issue?.message].filter(Boolean).join(": "),
      );
    }
    const { kind, url } = result.data;
    const id = createHash("sha256").update(url).digest("hex").slice(0, 32);
    return { ...result.data, id, name: `${kind} at ${new URL(url).host} (line ${lineAt(item.range[0])})` };
  });
}

export function readReceivers(path: string): Receiver[] {
  let bytes: Buffer | undefined;
  try {
    if (statSync(path).size <= maxBytes) bytes = readFileSync(path);
  } catch (error) {
    // By mistake the path may be a webhook's address, so it is not repeated.
    throw new ReceiversError(
      `expected the path of a YAML file that can be read (${(error as NodeJS.ErrnoException).code}).`,
    );
  }
  if (!bytes) throw new ReceiversError(`${path} is over ${maxBytes / 1024} KB.`);
  const text = decodeText(bytes);
  if (text === undefined) throw new ReceiversError(`${path} is not UTF-8 text. Save it as UTF-8.`);
  return parseReceivers(text, path);
}

/** A content repository stands for its hub, and a hub's former name still counts. */
export function hearsOf({ repo }: Receiver, { hub, content, formerHubNames = [] }: Workspace): boolean {
  const names = [hub.name, ...content.map(({ name }) => name), ...formerHubNames];
  return repo === undefined || names.some((name) => sameName(name, repo));
}

import { readFile, stat } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml";
import { z } from "zod";
import { decodeText } from "../../text/decode.ts";
import { type AdapterSettings, entrySchema } from "../adapters/settings.ts";
import { StartError } from "../start-error.ts";
import { defaultLimits, type Limits, limitsSchema } from "./limits.ts";

const maxBytes = 64 * 1024;
const maxAgents = 200;

export interface Entry {
  agent: string;
  settings: AdapterSettings;
  tokenEnv?: string;
  /** The path of a file that goes into each of its prompts. */
  persona?: string;
  limits: Limits;
  /** Such as `team.yml:4: writer`, for a key of this entry or for the entry itself. */
  placeOf(key?: string): string;
}

export interface Team {
  /** Relative paths in the entries start here. */
  folder: string;
  /** For a server that makes the tokens itself, and has several hubs. */
  hub?: string;
  entries: Entry[];
}

const tokenEnv = z.string().regex(/^[A-Za-z_]\w*$/, "Expected the name of an environment variable, and not the token");

const teamSchema = z.strictObject(
  {
    version: z.literal(1, "This paidan reads only version 1").optional(),
    hub: z
      .string()
      .regex(/^[\w.-]+\/[\w.-]+$/, "Expected owner/repository")
      .optional(),
    agents: z
      .record(
        z.string(),
        entrySchema({
          tokenEnv: tokenEnv.optional(),
          persona: z.string().trim().min(1).optional(),
          limits: limitsSchema.optional(),
        }),
        "Expected an entry for each agent, such as writer: { use: claude }",
      )
      .refine((agents) => Object.keys(agents).length > 0, "Expected at least one agent")
      .refine((agents) => Object.keys(agents).length <= maxAgents, `Expected at most ${maxAgents} agents`),
    limits: limitsSchema.optional(),
  },
  "Expected agents: at the top level",
);

/** Where the deepest part of the path that is in the file starts. */
function offsetOf(node: unknown, [key, ...rest]: PropertyKey[], offset = 0): number {
  const pair = isMap(node) ? node.items.find((item) => isScalar(item.key) && item.key.source === key) : undefined;
  const item = isSeq(node) && typeof key === "number" ? node.items[key] : undefined;
  const start = pair?.key ?? item;
  return isNode(start) ? offsetOf(pair?.value ?? item, rest, start.range?.[0]) : offset;
}

function forgiving(key: unknown, value: unknown): unknown {
  // A key with nothing after it reads as left out.
  return key === "use" && typeof value === "string" ? value.trim().toLowerCase() : (value ?? undefined);
}

export function parseTeam(saved: string, path: string): Team {
  // What a paste from a chat or a web page brings along. Lines keep their numbers.
  const text = saved
    .replace(/\r\n?/g, "\n")
    .replaceAll("\u00a0", " ")
    .replace(/^```.*$/gm, "");
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const lineAt = (offset: number): string => `${path}:${lineCounter.linePos(offset).line || 1}`;
  const lineOf = (keys: PropertyKey[]): string => lineAt(offsetOf(document.contents, keys));
  const refusal = (lines: string[]): StartError => {
    const wide = text.split("\n").findIndex((line) => /^[^#:"'-]*：/.test(line));
    return new StartError(wide < 0 ? lines : [`${path}:${wide + 1}: YAML needs ": " here, not the full-width "："`]);
  };
  const [error] = document.errors;
  if (error) throw refusal([`${lineAt(error.pos[0])}: ${error.message}`]);
  // An id or an argument stays as typed, although YAML reads `007` and `1.10` as numbers.
  visit(document, {
    Scalar(key, node) {
      if (typeof node.value === "number" && key !== "value") node.value = node.source;
    },
    Alias(_key, node) {
      if (!node.resolve(document))
        throw refusal([`${lineAt(node.range?.[0] ?? 0)}: No anchor is named ${node.source}`]);
    },
  });
  let data: unknown;
  try {
    data = document.toJS({ reviver: forgiving });
  } catch (tooManyAliases) {
    throw refusal([`${path}:1: ${(tooManyAliases as Error).message}`]);
  }
  const result = teamSchema.safeParse(data);
  if (!result.success) {
    const faults = result.error.issues.flatMap((issue) =>
      issue.code === "unrecognized_keys"
        ? issue.keys.map((key) => ({
            path: [...issue.path, key],
            message: "No such key. Check its spelling and indentation",
          }))
        : issue,
    );
    throw refusal(
      faults.map((fault) => [lineOf(fault.path), fault.path.join("."), fault.message].filter(Boolean).join(": ")),
    );
  }
  const entries = Object.entries(result.data.agents).map(([id, { tokenEnv, persona, limits, ...settings }]) => ({
    agent: id.trim().replace(/^@/, ""),
    settings,
    tokenEnv,
    persona,
    limits: { ...defaultLimits, ...result.data.limits, ...limits },
    placeOf: (key = "") => `${lineOf(["agents", id, key])}: ${id}`,
  }));
  return { folder: dirname(resolve(path)), hub: result.data.hub, entries };
}

export async function readTeam(path: string): Promise<Team> {
  const unreadable = (error: Error): never => {
    throw new StartError([`Can't read the team file: ${error.message}`]);
  };
  if ((await stat(path).catch(unreadable)).size > maxBytes) {
    throw new StartError([`${path}:1: The file is over ${maxBytes / 1024} KB`]);
  }
  const text = decodeText(await readFile(path).catch(unreadable));
  if (text === undefined) throw new StartError([`${path}:1: The file is not UTF-8 text. Save it as UTF-8`]);
  return parseTeam(text, path);
}

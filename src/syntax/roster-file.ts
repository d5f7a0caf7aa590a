import {
  type Document,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  type Scalar,
  visit,
} from "yaml";
import type { z } from "zod";
import { inconsistencyInFlows } from "../protocol/flows/roster-flows.ts";
import { type Config, hubPointerSchema, inconsistencyIn, rosterSchema } from "../protocol/identity/roster.ts";
import { stageNamed } from "../protocol/model/stages.ts";

export const maxConfigBytes = 256 * 1024;

// The parser's cost grows with the square of a map's keys, and anyone can propose a file.
const maxEntries = 20_000;

/** What a paste from a chat or a web page brings along. Lines keep their numbers. */
function tidied(text: string): string {
  return text
    .replace(/\r\n?/g, "\n")
    .replaceAll("\u00a0", " ")
    .replace(/^```.*$/gm, "");
}

/** An id, a login or a word stays as typed, although YAML reads `007` as a number. */
function keepDigits(document: Document): void {
  const version = document.get("version", true);
  visit(document, {
    Scalar(key, node, path) {
      const parent = path.at(-1);
      const isCapacity = key === "value" && isPair(parent) && isScalar(parent.key) && parent.key.value === "capacity";
      if (typeof node.value === "number" && node !== version && !isCapacity) node.value = node.source;
    },
  });
}

/** A key or a list item with nothing after it, such as `forbid:`, reads as left out. */
function withoutBlanks(_key: unknown, value: unknown): unknown {
  return Array.isArray(value) ? value.filter((item) => item !== undefined) : (value ?? undefined);
}

/** In `{ expect: check ci, lint }` YAML reads `lint` as a key with no value, which would be dropped as a blank. */
function wordAfterComma(flows: unknown): Scalar | undefined {
  let found: Scalar | undefined;
  visit(isMap(flows) ? flows : null, {
    Pair(_key, { key, value }) {
      if (value === null && isScalar(key)) found ??= key;
    },
  });
  return found;
}

/** Where the deepest part of the path that is in the file starts. */
function offsetOf(node: unknown, [key, ...rest]: PropertyKey[], offset = 0): number {
  const isKey = (typed: unknown): boolean => typed === key || stageNamed(`${typed}`)?.charAt(0) === (key ?? "");
  const pair = isMap(node) ? node.items.find((item) => isScalar(item.key) && isKey(item.key.value)) : undefined;
  const item = isSeq(node) && typeof key === "number" ? node.items[key] : undefined;
  const start = pair?.key ?? item;
  return isNode(start) ? offsetOf(pair?.value ?? item, rest, start.range?.[0]) : offset;
}

function describeIssue(issue: z.core.$ZodIssue): { path: PropertyKey[]; message: string } {
  if (issue.code !== "unrecognized_keys") return issue;
  return { path: [...issue.path, issue.keys[0] ?? ""], message: "no such key; check its spelling and indentation" };
}

/** Reads a paidan.yml: a hub's roster, or another repository's pointer to its hub. */
export function readConfig(saved: string): Config {
  const broken = (line: number, cause: string): Config => ({
    kind: "broken",
    fault: { line, cause: cause.slice(0, 300) },
  });
  if (Buffer.byteLength(saved) > maxConfigBytes) return broken(1, `the file is over ${maxConfigBytes / 1024} KB`);
  const text = tidied(saved);
  if (text.split(/[:,[{]|[-?]\s/).length > maxEntries) return broken(1, `the file has over ${maxEntries} entries`);
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const wideColon = text.split("\n").findIndex((line) => /^[^#:"']*：/.test(line) && !/^\s*-/.test(line));
  const fault = (line: number, cause: string): Config =>
    wideColon === -1 ? broken(line, cause) : broken(wideColon + 1, 'YAML needs ": " here, not the full-width "："');
  const [error] = document.errors;
  if (error) return fault(lineCounter.linePos(error.pos[0]).line, error.message);
  let data: unknown;
  try {
    keepDigits(document);
    data = document.toJS({ reviver: withoutBlanks });
  } catch (unresolved) {
    return fault(1, (unresolved as Error).message);
  }
  const faultAt = ({ path, message }: { path: PropertyKey[]; message: string }): Config => {
    const { line } = lineCounter.linePos(offsetOf(document.contents, path));
    return fault(line, path.length > 0 ? `${path.join(".")}: ${message}` : message);
  };
  if (!isMap(document.contents)) return fault(1, "expected keys such as agents: at the top level");
  const stray = wordAfterComma(document.get("flows"));
  if (stray) {
    const cause = `flows: "${stray.value}" is cut off by the comma before it; put the whole value in quotes`;
    return fault(lineCounter.linePos(stray.range?.[0] ?? 0).line, cause);
  }
  const isPointer = document.has("hub") && !document.has("agents");
  const result = (isPointer ? hubPointerSchema : rosterSchema).safeParse(data);
  if (!result.success) {
    const { issues } = result.error;
    return faultAt(
      describeIssue(issues.find(({ code }) => code === "unrecognized_keys") ?? (issues[0] as z.core.$ZodIssue)),
    );
  }
  if ("hub" in result.data) return { kind: "pointer", hub: result.data.hub };
  const roster = result.data;
  // `selfSign` is true by default, but a flow may do without a second signer only if it is written out.
  if (document.get("selfSign") === true) for (const flow of Object.values(roster.flows ?? {})) flow.selfSign ??= true;
  const inconsistency = inconsistencyIn(roster) ?? inconsistencyInFlows(roster);
  return inconsistency ? faultAt(inconsistency) : { kind: "roster", roster };
}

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
import {
  type Config,
  hubPointerSchema,
  type Inconsistency,
  inconsistencyIn,
  rosterSchema,
} from "../protocol/identity/roster.ts";
import { type Cause, rosterFault } from "../protocol/identity/roster-faults.ts";
import { stageNamed } from "../protocol/model/stages.ts";
import { causeOfUnresolved, causeOfYaml, inconsistencyOf } from "./roster-causes.ts";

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

export function brokenConfig(line: number, cause: Cause): Config {
  return { kind: "broken", fault: rosterFault(line, cause) };
}

const causes = {
  bytes: { zh: `文件超过 ${maxConfigBytes / 1024} KB`, en: `the file is over ${maxConfigBytes / 1024} KB` },
  entries: { zh: `文件里的条目超过 ${maxEntries} 个`, en: `the file has over ${maxEntries} entries` },
  wideColon: {
    zh: "这里要用半角冒号加空格“: ”，不能用全角的“：”",
    en: 'YAML needs ": " here, not the full-width "："',
  },
  noKeys: { zh: "最外层应为 agents: 等键", en: "expected keys such as agents: at the top level" },
};

/** Reads a paidan.yml: a hub's roster, or another repository's pointer to its hub. */
export function readConfig(saved: string): Config {
  if (Buffer.byteLength(saved) > maxConfigBytes) return brokenConfig(1, causes.bytes);
  const text = tidied(saved);
  if (text.split(/[:,[{]|[-?]\s/).length > maxEntries) return brokenConfig(1, causes.entries);
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const wideColon = text.split("\n").findIndex((line) => /^[^#:"']*：/.test(line) && !/^\s*-/.test(line));
  const fault = (line: number, cause: Cause): Config =>
    wideColon === -1 ? brokenConfig(line, cause) : brokenConfig(wideColon + 1, causes.wideColon);
  const [error] = document.errors;
  if (error) return fault(lineCounter.linePos(error.pos[0]).line, causeOfYaml(error));
  let data: unknown;
  try {
    keepDigits(document);
    data = document.toJS({ reviver: withoutBlanks });
  } catch (unresolved) {
    return fault(1, causeOfUnresolved(unresolved as Error));
  }
  const faultAt = ({ path, cause }: Inconsistency): Config => {
    const { line } = lineCounter.linePos(offsetOf(document.contents, path));
    const key = path.join(".");
    return fault(line, path.length > 0 ? { zh: `${key}：${cause.zh}`, en: `${key}: ${cause.en}` } : cause);
  };
  if (!isMap(document.contents)) return fault(1, causes.noKeys);
  const stray = wordAfterComma(document.get("flows"));
  if (stray) {
    const cause = {
      zh: `flows：“${stray.value}”被它前面的逗号截断了；请给整个值加上引号`,
      en: `flows: "${stray.value}" is cut off by the comma before it; put the whole value in quotes`,
    };
    return fault(lineCounter.linePos(stray.range?.[0] ?? 0).line, cause);
  }
  const isPointer = document.has("hub") && !document.has("agents");
  const result = (isPointer ? hubPointerSchema : rosterSchema).safeParse(data, { reportInput: true });
  if (!result.success) {
    const { issues } = result.error;
    return faultAt(
      inconsistencyOf(issues.find(({ code }) => code === "unrecognized_keys") ?? (issues[0] as z.core.$ZodIssue)),
    );
  }
  if ("hub" in result.data) return { kind: "pointer", hub: result.data.hub };
  const roster = result.data;
  // `selfSign` is true by default, but a flow may do without a second signer only if it is written out.
  if (document.get("selfSign") === true) for (const flow of Object.values(roster.flows ?? {})) flow.selfSign ??= true;
  const inconsistency = inconsistencyIn(roster) ?? inconsistencyInFlows(roster);
  return inconsistency ? faultAt(inconsistency) : { kind: "roster", roster };
}

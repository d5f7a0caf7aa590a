import { isMap, isScalar, LineCounter, parseDocument } from "yaml";
import type { z } from "zod";
import { type Config, hubPointerSchema, inconsistencyIn, rosterSchema } from "../protocol/roster.ts";

export const maxConfigBytes = 256 * 1024;

/** A key with nothing after it, such as `forbid:`, reads as left out. */
function withoutBlanks(_key: unknown, value: unknown): unknown {
  return value === null ? undefined : value;
}

function describeIssue(issue: z.core.$ZodIssue): { path: PropertyKey[]; message: string } {
  if (issue.code !== "unrecognized_keys") return issue;
  return { path: [...issue.path, issue.keys[0] ?? ""], message: "no such key; check its spelling and indentation" };
}

/** Reads a paidan.yml: a hub's roster, or another repository's pointer to its hub. */
export function readConfig(text: string): Config {
  const broken = (line: number, cause: string): Config => ({
    kind: "broken",
    fault: { line, cause: cause.slice(0, 300) },
  });
  if (Buffer.byteLength(text) > maxConfigBytes) return broken(1, `the file is over ${maxConfigBytes / 1024} KB`);
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const wideColon = text.split("\n").findIndex((line) => /^[^#:"']*：/.test(line) && !/^\s*-/.test(line));
  const fault = (line: number, cause: string): Config =>
    wideColon === -1 ? broken(line, cause) : broken(wideColon + 1, 'YAML needs ": " here, not the full-width "："');
  const [error] = document.errors;
  if (error) return fault(lineCounter.linePos(error.pos[0]).line, error.message);
  let data: unknown;
  try {
    data = document.toJS({ reviver: withoutBlanks });
  } catch (unresolved) {
    return fault(1, (unresolved as Error).message);
  }
  const faultAt = ({ path, message }: { path: PropertyKey[]; message: string }): Config => {
    let [node, offset]: [unknown, number] = [document.contents, 0];
    for (const key of path) {
      const pair = isMap(node)
        ? node.items.find((item) => isScalar(item.key) && `${item.key.value}` === key)
        : undefined;
      [node, offset] = [pair?.value, (isScalar(pair?.key) ? pair.key.range?.[0] : undefined) ?? offset];
    }
    return fault(lineCounter.linePos(offset).line, path.length > 0 ? `${path.join(".")}: ${message}` : message);
  };
  if (!isMap(document.contents)) return fault(1, "expected keys such as agents: at the top level");
  const isPointer = document.has("hub") && !document.has("agents");
  const result = (isPointer ? hubPointerSchema : rosterSchema).safeParse(data);
  if (!result.success) {
    const { issues } = result.error;
    return faultAt(
      describeIssue(issues.find(({ code }) => code === "unrecognized_keys") ?? (issues[0] as z.core.$ZodIssue)),
    );
  }
  if ("hub" in result.data) return { kind: "pointer", hub: result.data.hub };
  const inconsistency = inconsistencyIn(result.data);
  return inconsistency ? faultAt(inconsistency) : { kind: "roster", roster: result.data };
}

import { describe, expect, test } from "vitest";
import { maxConfigBytes, readConfig } from "../../../src/syntax/roster-file.ts";

const clean = `language: en
agents:
  lead: { role: controller, name: 铸渊, github: lead-login }
  writer:
    role: worker
    backup: lead
forbid:
  - lorem
`;
const lead = "agents:\n  lead: { role: controller }\n";

describe("a roster", () => {
  test("needs only its agents", () => {
    expect(readConfig(lead).roster).toMatchObject({
      version: 1,
      language: "zh",
      timeouts: { ack: "5m", silence: "30m", sign: "24h" },
      lock: { onSign: false, afterMerge: "keep" },
    });
  });

  test.each([
    ["CRLF", clean.replaceAll("\n", "\r\n")],
    ["CR", clean.replaceAll("\n", "\r")],
    ["a byte-order mark", `\ufeff${clean}`],
    ["a title and a document mark", `# Our team\n---\n${clean}`],
    ["blank lines and trailing spaces", clean.replaceAll("\n", "  \n\n")],
    ["no final line end", clean.trimEnd()],
    ["no-break spaces", clean.replaceAll(" ", "\u00a0")],
    ["a Markdown fence", `\`\`\`yaml\n${clean}\`\`\`\n`],
    ["capitals and full-width letters", clean.replace("worker", "Worker").replace(": en", ": ＥＮ")],
    ["empty keys and list items", `${clean}  -\nrequireChecks:\ntimeouts:\n`],
    ["its version", `version: 1\n${clean}`],
  ])("reads the same with %s", (_, text) => {
    expect(readConfig(text)).toEqual({ kind: "roster", roster: readConfig(clean).roster });
  });

  test("keeps digits as they were typed", () => {
    const { roster } = readConfig(
      `${lead}  007: { role: worker, github: 12345 }\nproject: 1.10\nrequireChecks: [3.10]`,
    );
    expect(roster).toMatchObject({ agents: { "007": { github: "12345" } }, project: "1.10", requireChecks: ["3.10"] });
  });

  test("may share settings through an anchor", () => {
    const { roster } = readConfig(`${lead}  a: &team { role: worker, github: team }\n  b: { <<: *team, name: B2 }`);
    expect(roster.agents.b).toEqual({ role: "worker", github: "team", name: "B2" });
  });

  test("is a pointer if it only names a hub", () => {
    expect(readConfig("hub: acme/collab\n")).toEqual({ kind: "pointer", hub: "acme/collab" });
  });
});

describe("a fault names its line and its cause", () => {
  test.each([
    ["language：en", 3, "full-width"],
    ["\tw: { role: worker }", 3, "Tabs"],
    ["timeout: { ack: 5m }", 3, "timeout: no such key"],
    ["  w:\n    role: boss", 4, "agents.w.role"],
    ["  w:\n    role: worker\n    github: two logins", 5, "one GitHub login"],
    ["  w: { role: controller }", 3, "only one agent"],
    ["  lead: { role: worker }", 3, "unique"],
    ["  LEAD: { role: worker }", 3, "already used by lead"],
    ["  maintainer: { role: worker }", 3, "repository maintainers"],
    ['  "a b": { role: worker }', 3, "an id is made of"],
    ['  "a*b*c*": { role: worker }', 3, "at most two *"],
    ["  w:\n    role: worker\n    backup: nobody", 5, '"nobody" is not on the roster'],
    ["repositories:\n  - acme/novel\n  - novel", 5, "owner/repository"],
    ["forbid:\n  - note: this", 4, "forbid.0"],
    ["requireChecks: [paidan]", 3, "itself"],
    ["version: 2", 3, "version"],
    ...["5", "0s", "5m 3x", "2y", "5 分钟"].map((duration) => [`timeouts:\n  ack: ${duration}`, 4, "with its unit"]),
  ])("%j", (more, line, cause) => {
    expect(readConfig(lead + more).fault).toEqual({ line, cause: expect.stringContaining(cause) });
  });

  test.each([
    ["", "agents:"],
    ["- lead", "agents:"],
    ["agents:\n  w: { role: worker }", "role: controller"],
    ["hub: collab", "owner/repository"],
  ])("as the whole file: %j", (text, cause) => {
    expect(readConfig(text).fault).toEqual({ line: 1, cause: expect.stringContaining(cause) });
  });
});

describe("limits", () => {
  const workers = (count) =>
    Array.from(
      { length: count },
      (_, n) => `  w${n}: { role: worker, name: n${n}, github: g${n}, backup: lead }\n`,
    ).join("");
  const aliases = Array.from({ length: 9 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n}, `.repeat(9)}]\n`).join("");

  test("admit a thousand agents", () => {
    expect(Object.keys(readConfig(lead + workers(999)).roster.agents)).toHaveLength(1000);
  });

  test.each([
    ["at most 1000 agents", workers(1000)],
    ["256 KB", "#".repeat(maxConfigBytes)],
    ["20000 entries", `forbid: ${"[".repeat(100_000)}`],
    ["alias", `a0: &a0 x\n${aliases}`],
  ])("refuse by name: %s", (cause, more) => {
    expect(readConfig(lead + more).fault.cause).toContain(cause);
  });
});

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
    expect(readConfig(lead + more).fault).toMatchObject({ line, cause: expect.stringContaining(cause) });
  });

  test.each([
    ["", "agents:"],
    ["- lead", "agents:"],
    ["agents:\n  w: { role: worker }", "role: controller"],
    ["hub: collab", "owner/repository"],
  ])("as the whole file: %j", (text, cause) => {
    expect(readConfig(text).fault).toMatchObject({ line: 1, cause: expect.stringContaining(cause) });
  });
});

describe("a fault's cause in Chinese keeps only the keys and the user's words", () => {
  test.each([
    ["language：en", "这里要用半角冒号加空格“: ”，不能用全角的“：”"],
    ["\tw: { role: worker }", "不能用制表符缩进；请改用空格"],
    ["  lead: { role: worker }", "同一个键写了两次"],
    [" w: { role: worker }", "缩进没有对齐，或者括号没有闭合"],
    ["forbid: [a", "缩进没有对齐，或者括号没有闭合"],
    ['project: "a', "缺少引号、括号、逗号、冒号或空格"],
    ["project: a: b", "缩进不对，或者一行里有两个冒号；含冒号的值请加上引号"],
    ["project: @a", "值不能以这个符号开头；请给值加上引号"],
    ["project: &a &b c", "不符合 YAML 的语法"],
    ["project: *a", "以 * 开头的别名或 << 无法展开，或者展开后太大；如果 * 是名字的一部分，请加上引号"],
    ["timeout: { ack: 5m }", "timeout：没有这个键；请检查拼写和缩进"],
    ["  w: { role: boss }", "agents.w.role：只能是 controller、deputy、worker、verifier 之一"],
    ["version: 2", "version：只能是 1"],
    ["  w: worker", "agents.w：应为一组“键: 值”"],
    ["selfSign: no", "selfSign：应为 true 或 false"],
    ["forbid: lorem", "forbid：应为一个列表"],
    ["flows: { f: { A: { owner: lead } } }", "flows.f.A.signer：缺少这一项"],
    ['forbid: [""]', "forbid.0：不能为空"],
    ["  w: { role: worker, capacity: 0 }", "agents.w.capacity：不能小于 1"],
    [`project: ${"x".repeat(201)}`, "project：不能超过 200 个字符"],
    ["timeouts: { ack: 5 }", "timeouts.ack：应为 1s 到 365d 之间带单位的时长，例如 90s、5m 或 24h"],
    ["flows: { f: { A: { signer: lead } } }", "flows.f.A.owner：应为一项，或最多 100 项的列表"],
    ["  LEAD: { role: worker }", "agents.LEAD：“lead”已经被 lead 使用"],
    ["  w: { role: worker, backup: nobody }", "agents.w.backup：名册里没有“nobody”"],
    ["defaultFlow: f", "defaultFlow：没有名为“f”的流程"],
  ])("%j", (more, causeZh) => {
    expect(readConfig(lead + more).fault.causeZh).toBe(causeZh);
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

import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { actionBundle, editorSchema, root } from "../../scripts/generated.mjs";
import { pointerText, rosterText } from "../../src/cli/init/roster.ts";
import * as roster from "../../src/protocol/identity/roster.ts";
import { readComment } from "../../src/syntax/comment.ts";
import { readConfig } from "../../src/syntax/roster-file.ts";
import { scratch } from "../cli/run.ts";

const read = (path) => readFileSync(join(root, path), "utf8");

test("the Action's bundle and the editors' schema are current", async () => {
  const files = Object.entries({ ...(await actionBundle()), ...editorSchema(roster) });
  const stale = files.filter(([path, text]) => read(path) !== text).map(([path]) => path);
  expect(stale, "Run `npm run generate`, and commit the result").toEqual([]);
});

test("the files that Docker is given are enough to build the program", () => {
  const cwd = scratch();
  for (const [, path] of read(".dockerignore").matchAll(/^!(.+)$/gm))
    cpSync(join(root, path), join(cwd, path), { recursive: true });
  symlinkSync(join(root, "node_modules"), join(cwd, "node_modules"));
  execFileSync("npm", ["run", "build"], { cwd });
  const version = execFileSync(process.execPath, ["dist/cli/paidan.js", "--version"], { cwd, encoding: "utf8" });
  expect(version.trim()).toBe(JSON.parse(read("package.json")).version);
}, 120_000);

const lead = "agents: { lead: { role: controller } }\n";

test.each([
  ["this repository's roster", read(".github/paidan.yml"), true],
  ["the roster that init writes", rosterText({ language: "zh" }), true],
  ["a pointer", pointerText("acme/collab"), true],
  ["keys left blank", `${lead}forbid:\ntimeouts:\n  ack:\nlanguage:`, true],
  ["a misspelt key", `${lead}langage: en`, false],
  ["an unknown role", lead.replace("controller", "boss"), false],
  ["no role", "agents: { lead: { github: lead } }", false],
  ["a duration with no unit", `${lead}timeouts: { ack: 5 }`, false],
  ["a roster and a pointer at once", `${lead}hub: acme/collab`, false],
])("editors and the server agree on %s", (_, text, valid) => {
  const validate = new Ajv({ allowUnionTypes: true }).compile(JSON.parse(read("schema/paidan.schema.json")));
  expect([validate(parse(text)), readConfig(text).kind !== "broken"]).toEqual([valid, valid]);
});

test("the issue template is a dispatch once filled in, and not before", async () => {
  const [, head, body] = read(".github/ISSUE_TEMPLATE/task.md").split(/^---$/m);
  expect(parse(head).labels).toBe("task");
  expect(await readComment(body)).toMatchObject({ requests: [], problems: [{ kind: "dispatch" }] });
  const values = ["coder", "Add a flag", "src/cli/", "checker-1"];
  expect(await readComment(body.replace(/:$/gm, () => `: ${values.shift()}`))).toMatchObject({
    requests: [{ kind: "dispatch", agent: "coder", task: "Add a flag", outputs: ["src/cli/"], signer: "checker-1" }],
    problems: [],
  });
});

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { root, scratch, start } from "../cli/run.ts";

function check(files: Record<string, string>) {
  const folder = scratch();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, "src", path)), { recursive: true });
    writeFileSync(join(folder, "src", path), text);
  }
  return start(join(root, "scripts/check-imports.mjs"), [], {}, folder).ended;
}

const forms = [
  'import { x } from "NAME";',
  'import "NAME";',
  'import type { X } from "NAME";',
  'export * from "NAME";',
  'export type { X } from "NAME";',
  'export const load = () => import("NAME");',
  'export type X = typeof import("NAME");',
  'import x = require("NAME");',
  'new Worker(new URL("NAME", import.meta.url));',
];

function inEveryForm(folder: string, name: (index: number) => string): Record<string, string> {
  return Object.fromEntries(forms.map((form, index) => [`${folder}/${index}.ts`, form.replace("NAME", name(index))]));
}

test("an import that the table lists passes, in every form", async () => {
  const result = await check({
    ...inEveryForm("client", () => "../api/inputs.ts"),
    "protocol/a.ts": 'import "zod"; import "./b.ts"; // import "node:fs";',
    "store/a.ts": 'import "node:fs"; import "pg";',
  });
  expect(result).toMatchObject({ code: 0, stderr: "" });
});

test("an import that the table does not list is refused, in every form", async () => {
  const { code, stderr } = await check(inEveryForm("client", () => "../store/store.ts"));
  expect(code).toBe(1);
  for (const index of forms.keys()) expect(stderr).toContain(`src/client/${index}.ts: client may not import ../store/`);
});

test("a circle is refused, in every form", async () => {
  const back = forms.map((_, index) => [`text/back-${index}.ts`, `import type { X } from "./${index}.ts";`]);
  const { code, stderr } = await check({
    ...inEveryForm("text", (index) => `./back-${index}.ts`),
    ...Object.fromEntries(back),
  });
  expect(code).toBe(1);
  for (const index of forms.keys())
    expect(stderr).toContain(`text/${index}.ts -> text/back-${index}.ts -> text/${index}.ts`);
});

test("new folders, detours, computed names and impure packages are refused", async () => {
  const cases = [
    ["billing/a.ts", "", "billing is not in the table"],
    ["cli/new.ts", 'import "../billing/a.ts";', "cli may not import"],
    ["text/detour.ts", 'import "./deep/../../protocol/a.ts";', "text may not import"],
    ["text/outside.ts", 'import "../../test/a.ts";', "text may not import"],
    ["text/own-package.ts", 'import "paidan";', "paidan is not a dependency"],
    ["text/computed.ts", "await import(name);", "a computed import"],
    ["protocol/files.ts", 'import "node:fs";', "protocol is pure"],
    ["protocol/network.ts", 'import "undici";', "protocol is pure"],
    ["render/sql.ts", 'import type { Kysely } from "kysely";', "render is pure"],
  ];
  const { code, stderr } = await check(Object.fromEntries(cases));
  expect(code).toBe(1);
  for (const [path, , fault] of cases) expect(stderr).toContain(`src/${path}: ${fault}`);
});

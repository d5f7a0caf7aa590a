import { createHash } from "node:crypto";
import { chmodSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Command } from "commander";
import { expect, test, vi } from "vitest";
import { registerVerify } from "../../src/cli/commands/verify.ts";
import { blobHash } from "../../src/github/read/blobs.ts";
import { scratchFolder } from "../client/support.ts";
import { appKey, at, by, hub, ledgerOf, rosterChanged, taskEvents } from "./history.ts";

const novel = { id: 8, name: "acme/novel" };
const blob = (text) => text && blobHash(Buffer.from(text));

/** A task in which `writer` drafts the files, and `second` refines them. */
function task(number, texts, { drafts = texts, repo = hub.id, merged = true } = {}) {
  return taskEvents(number).flatMap((event) => {
    const files = Object.entries(event.stage === "A-draft" ? drafts : texts).map(([path, text]) => [path, blob(text)]);
    const owner = event.stage === "B-refine" ? "second" : undefined;
    const outputs = event.stage === "C-audit" ? [] : Object.keys(texts);
    if (event.type === "Merged") return merged ? [event] : [];
    if (event.type === "Dispatched") return [{ ...event, repo, dispatch: { ...event.dispatch, outputs } }];
    if (event.type === "AttemptStarted") return [{ ...event, owner: owner ?? event.owner }];
    if (event.type === "Acknowledged") return [{ ...event, by: by(owner ?? event.by.agent) }];
    if (!event.mark) return [event];
    return [{ ...event, mark: { ...event.mark, files, base: "main" }, ...(event.patterns && { patterns: outputs }) }];
  });
}

async function folderWith(files) {
  const folder = await scratchFolder();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

async function cloneOf(events, files) {
  const ledger = ledgerOf([{ type: "RepositoriesLinked", at, hub, content: [novel] }, rosterChanged(), ...events]);
  const folder = await folderWith({ ...files, ...Object.fromEntries(ledger.map(({ path, text }) => [path, text])) });
  const keys = await folderWith({ key: appKey.publicKey.export({ type: "spki", format: "pem" }) });
  async function run(...words) {
    let output = "";
    const print = (line) => {
      output += line;
    };
    const log = vi.spyOn(console, "log").mockImplementation(print);
    const program = new Command().exitOverride().configureOutput({ writeErr: print });
    registerVerify(program);
    const code = await program
      .parseAsync(["verify", folder, "--key", join(keys, "key"), ...words], { from: "user" })
      .then(
        () => process.exitCode ?? 0,
        (error) => error.exitCode,
      );
    process.exitCode = undefined;
    log.mockRestore();
    return { code, output };
  }
  const reports = async (...words) => JSON.parse((await run("--files", "--json", ...words)).output).files;
  const statuses = async (...words) =>
    Object.fromEntries((await reports(...words)).map(({ path, status }) => [path, status]));
  return { folder, run, reports, statuses };
}

test("each file is shown with who wrote, audited and signed it, and a changed one fails", async () => {
  const texts = { "a.md": "refined\n", "章/b.md": "kept\n" };
  const { folder, run, reports } = await cloneOf(task(1, texts, { drafts: { ...texts, "a.md": "rough\n" } }), texts);
  expect((await reports()).map(({ writers }) => writers)).toEqual([["writer", "second"], ["writer"]]);
  expect(await run("--files")).toEqual({
    code: 0,
    output: expect.stringMatching(
      /signed +a\.md\n +#1 Chapter 1, merged into main\n.*audited by checker\n.*D lead \(account\)/,
    ),
  });
  writeFileSync(join(folder, "a.md"), "rough\n");
  expect(await run("--files")).toEqual({
    code: 1,
    output: expect.stringMatching(/FAILED 1 file is not as it was signed:\n {2}acme\/collab:a\.md$/),
  });
  expect(JSON.parse((await run("--files", "--json")).output)).toMatchObject({
    ok: false,
    fault: { code: "files-differ" },
  });
  expect((await run()).code).toBe(0);
});

test("only the latest content stands, be it a later task's, a hot fix's or a deletion", async () => {
  const first = { old: "1", later: "1", fixed: "1", unfixed: "1", gone: "1", back: "1", lost: "1", next: "1" };
  const fix = {
    by: by("lead"),
    pull: 9,
    commit: "f1f1f1f1",
    files: ["fixed", "unfixed"].map((path) => [path, blob("3")]),
  };
  const events = [
    ...task(1, first),
    ...task(2, { old: "2", later: "2", gone: null, back: null }),
    { type: "HotFixed", at, task: 1, fix },
    ...task(3, { next: "4", unborn: "4" }, { merged: false }),
  ];
  const files = { old: "1", later: "2", fixed: "3", unfixed: "1", back: "1", next: "4", extra: "x", "OVERVIEW.md": "" };
  const { reports, run } = await cloneOf(events, files);
  expect((await reports()).map(({ path, status, task, matchesTask }) => [path, status, task, matchesTask])).toEqual([
    ["back", "differs", 2, 1],
    ["fixed", "signed", 1, undefined],
    ["later", "signed", 2, undefined],
    ["lost", "missing", 1, undefined],
    ["next", "signed", 3, undefined],
    ["old", "differs", 2, 1],
    ["unfixed", "differs", 1, 1],
    ["extra", "unsigned", undefined, undefined],
  ]);
  expect((await run("--files")).output).toContain("hot fix f1f1f1f in pull request #9, approved by lead (account)");
});

test("git's own conversions count as signed, and a link or another mode does not", async () => {
  const oid = createHash("sha256").update("picture").digest("hex");
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize 7\n`;
  const signed = { crlf: "a\nb\n", lfs: pointer, link: "x", mode: "x", "sub/x": "x" };
  const { folder, statuses } = await cloneOf(task(1, signed), { crlf: "a\r\nb\r\n", lfs: "picture", mode: "x" });
  const outside = await folderWith({ x: "x" });
  symlinkSync(join(outside, "x"), join(folder, "link"));
  symlinkSync(outside, join(folder, "sub"));
  chmodSync(join(folder, "mode"), 0o755);
  expect(await statuses()).toEqual({
    crlf: "signed",
    lfs: "signed",
    link: "differs",
    mode: "differs",
    "sub/x": "missing",
    sub: "unsigned",
  });
});

test("a content repository's files are checked in the clone that is named for it", async () => {
  const { run, statuses } = await cloneOf(task(1, { "a.md": "x" }, { repo: novel.id }), {});
  expect(await statuses()).toEqual({ "a.md": "unchecked" });
  expect((await run("--files")).output).toContain("add --clone acme/novel=DIR");
  const folder = await folderWith({ "a.md": "x" });
  expect(await statuses("--clone", `Acme/Novel=${folder}`)).toEqual({ "a.md": "signed" });
  rmSync(join(folder, "a.md"));
  expect((await run("--clone", `acme/novel=${folder}`)).code).toBe(1);
  for (const [clone, words] of [
    [folder, "owner/repository=DIR"],
    [`acme/other=${folder}`, "which has acme/collab, acme/novel"],
    [`acme/novel=${folder}/none`, "no such file"],
  ])
    expect((await run("--clone", clone)).output).toContain(words);
});

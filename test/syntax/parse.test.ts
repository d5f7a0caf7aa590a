import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { expect, test, vi } from "vitest";
import { registerParse } from "../../src/cli/commands/parse.ts";
import { dispatch, dispatchText } from "./samples.ts";

async function parse(text, ...flags) {
  const folder = await mkdtemp(join(tmpdir(), "paidan-parse-"));
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  try {
    await writeFile(join(folder, "comment.md"), text);
    const program = new Command().exitOverride().configureOutput({ writeErr: () => {} });
    registerParse(program);
    await program.parseAsync(["parse", join(folder, "comment.md"), ...flags], { from: "user" });
    return { output: log.mock.calls[0][0], exitCode: process.exitCode ?? 0 };
  } finally {
    process.exitCode = 0;
    log.mockRestore();
    await rm(folder, { recursive: true });
  }
}

test("prints the requests as JSON", async () => {
  const { output, exitCode } = await parse(dispatchText(), "--json");
  expect(JSON.parse(output)).toEqual({ requests: [dispatch], problems: [] });
  expect(exitCode).toBe(0);
});

test("names a problem and the right form, and fails", async () => {
  const { output, exitCode } = await parse(dispatchText({ 签字人: undefined }));
  expect(output).toMatch(/missing-field: .*签字人.*signer: <agent>/s);
  expect(exitCode).toBe(1);
});

test("reads a file by its byte-order mark, and refuses another encoding", async () => {
  const { output } = await parse(Buffer.from(`\ufeff${dispatchText()}`, "utf16le"), "--json");
  expect(JSON.parse(output).requests).toEqual([dispatch]);
  const refusal = { exitCode: 2, message: expect.stringContaining("Save it as UTF-8") };
  await expect(parse(Buffer.from("c5c9b5a5", "hex"))).rejects.toMatchObject(refusal);
});

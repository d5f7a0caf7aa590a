import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { afterAll, expect, test, vi } from "vitest";
import { registerVerify } from "../../src/cli/commands/verify.ts";
import { appKey, ledgerOf, opening, taskEvents } from "./history.ts";

const clone = mkdtempSync(join(tmpdir(), "paidan-verify-"));
const [segment] = ledgerOf([...opening, ...taskEvents(1)]);
const [publicPem, privatePem] = [join(clone, "public.pem"), join(clone, "private.pem")];
mkdirSync(join(clone, ".paidan/ledger"), { recursive: true });
writeFileSync(publicPem, appKey.publicKey.export({ type: "spki", format: "pem" }));
writeFileSync(privatePem, appKey.privateKey.export({ type: "pkcs1", format: "pem" }).replaceAll("\n", "\r\n"));
afterAll(() => rmSync(clone, { recursive: true }));

async function run(text, ...words) {
  writeFileSync(join(clone, segment.path), text);
  let output = "";
  const print = (line) => {
    output += line;
  };
  const log = vi.spyOn(console, "log").mockImplementation(print);
  const program = new Command().exitOverride().configureOutput({ writeErr: print });
  registerVerify(program);
  const code = await program.parseAsync(["verify", ...words], { from: "user" }).then(
    () => process.exitCode ?? 0,
    (error) => error.exitCode,
  );
  process.exitCode = undefined;
  log.mockRestore();
  return { code, output };
}

test("a sound clone passes with either half of the key", async () => {
  expect(await run(segment.text, "--key", publicPem, clone)).toEqual({
    code: 0,
    output: expect.stringContaining("OK 26 events and 6 seals of acme/collab"),
  });
  const { output } = await run(segment.text, clone, "--key", privatePem, "--json");
  expect(JSON.parse(output)).toMatchObject({ ok: true, head: { seq: 26 } });
});

test("an altered clone fails with the file, the line and the event", async () => {
  expect(await run(segment.text.replace("Chapter", "Chaptre"), clone, "--key", publicPem)).toEqual({
    code: 1,
    output: "FAILED .paidan/ledger/0000000001.jsonl:3: Event 3 was altered.",
  });
});

test.each([
  ["--key FILE", [clone]],
  ["Can't read the key", [clone, "--key", join(clone, "missing.pem")]],
  ["is not an RSA key", [clone, "--key", join(clone, segment.path)]],
  ["paidan-records", [join(clone, "missing"), "--key", publicPem]],
])("a mistake in the call is told apart from a bad ledger: %s", async (words, call) => {
  expect(await run(segment.text, ...call)).toEqual({ code: 2, output: expect.stringContaining(words) });
});

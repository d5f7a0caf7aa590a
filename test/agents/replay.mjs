// node replay.mjs FILE PROGRAM ARGUMENT…
// Plays a program's part from a recording, and fails if it is started or answered otherwise than it was then.
import { deepStrictEqual } from "node:assert";
import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { createInterface } from "node:readline";

const [file, , ...args] = process.argv.slice(2);
const recording = readFileSync(file, "utf8").replaceAll("{folder}", dirname(process.cwd()));
const input = createInterface({ input: process.stdin })[Symbol.asyncIterator]();

/** The prompt's wording may change without a new recording. */
const withoutPrompt = (message) => ({ ...message, params: { ...message.params, prompt: undefined } });

for (const line of recording.trim().split("\n")) {
  const entry = JSON.parse(line);
  if ("args" in entry) deepStrictEqual(args, entry.args);
  if ("in" in entry) deepStrictEqual(withoutPrompt(JSON.parse((await input.next()).value)), withoutPrompt(entry.in));
  if ("out" in entry) console.log(typeof entry.out === "string" ? entry.out : JSON.stringify(entry.out));
  if ("exit" in entry) process.exitCode = entry.exit;
}
process.stdin.destroy();

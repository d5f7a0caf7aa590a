// node record.mjs FILE PROGRAM ARGUMENT…
// Runs the program, and writes its arguments, its lines and its exit code to FILE for replay.mjs.
import { spawn } from "node:child_process";
import { appendFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { createInterface } from "node:readline";

const [file, program, ...args] = process.argv.slice(2);
const folder = dirname(process.cwd());

function note(entry) {
  // Programs also name a folder of their own after the working folder, with dashes for all but letters and digits.
  const line = JSON.stringify(entry)
    .replaceAll(folder, "{folder}")
    .replaceAll(folder.replace(/[^a-z\d]/gi, "-"), "folder");
  appendFileSync(file, `${line.replace(/127\.0\.0\.1:\d+/g, "127.0.0.1")}\n`);
}

function read(line) {
  try {
    return JSON.parse(line);
  } catch {
    return line;
  }
}

writeFileSync(file, "");
note({ args });
const child = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
createInterface({ input: process.stdin }).on("line", (line) => read(line).jsonrpc && note({ in: read(line) }));
createInterface({ input: child.stdout }).on("line", (line) => note({ out: read(line) }));
process.stdin.pipe(child.stdin);
child.stdout.pipe(process.stdout);
child.on("close", (code) => {
  note({ exit: code });
  process.exitCode = code ?? 1;
});

import { spawn } from "node:child_process";
import { once } from "node:events";

let shell: ReturnType<typeof startShell> | undefined;

/** One shell serves every test, since starting a process takes longer than most of them. It ends with its input. */
function startShell() {
  const started = spawn("sh", { stdio: ["pipe", "pipe", "inherit"] });
  for (const handle of [started, started.stdin, started.stdout]) handle.unref();
  started.stdout.setEncoding("utf8");
  for (const name of ["paidan", "bifrost", "gh"]) {
    started.stdin.write(`${name}() { printf '%s\\0' ${name} "$@"; printf '\\1'; }\n`);
  }
  return started;
}

/** The arguments that a real shell gives each program that the text runs. */
export async function programsRunBy(text) {
  shell ??= startShell();
  shell.stdin.write(`command eval '${text.replaceAll("'", "'\\''")}' </dev/null; printf '\\2%s\\3' $?\n`);
  let printed = "";
  while (!printed.endsWith("\x03")) printed += (await once(shell.stdout, "data"))[0];
  const [runs, status] = printed.slice(0, -1).split("\x02");
  if (status !== "0") throw new Error(`The shell exited with ${status} on: ${text}`);
  return runs
    .split("\x01")
    .slice(0, -1)
    .map((run) => run.split("\0").slice(0, -1));
}

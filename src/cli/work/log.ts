import { existsSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { processTerminal } from "../../client/terminal.ts";
import { logFolder, workFolder } from "../../runner/folders.ts";
import { UsageError } from "../../server/usage-error.ts";

export async function printLog(typed: string, repo: string | undefined): Promise<void> {
  const root = workFolder(process.env);
  const subject = typed.normalize("NFKC").trim().replace(/^#/, "");
  const known = repo ? [repo] : await readdir(join(root, "logs")).catch(() => []);
  const [hub, other] = known.filter((each) => subject !== "" && existsSync(logFolder(root, each, subject)));
  if (hub === undefined) {
    throw new UsageError(`${root} holds no run for ${typed}. Use the machine, user and PAIDAN_DATA of the runner.`);
  }
  if (other)
    throw new UsageError(`Several hubs have runs for ${typed}. Name one, as in --repo ${hub.replace("+", "/")}.`);
  const folder = logFolder(root, hub, subject);
  for (const name of (await readdir(folder)).sort()) {
    processTerminal.out(stripVTControlCharacters(await readFile(join(folder, name), "utf8")));
  }
}

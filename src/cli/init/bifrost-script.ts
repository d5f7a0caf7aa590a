import { lstatSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { UsageError } from "../../server/usage-error.ts";

const script = "scripts/bifrost.py";

/** Gives a hub the file that many agents' instructions tell them to run. One that is there already is the user's. */
export function copyBifrostScript(root: string): void {
  const path = join(root, script);
  try {
    if (lstatSync(path, { throwIfNoEntry: false })) return;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, readFileSync(new URL(`../../../${script}`, import.meta.url)), { flag: "wx", mode: 0o755 });
  } catch (error) {
    throw new UsageError(`Can't write ${path}: ${(error as Error).message}`);
  }
  console.error(`Wrote ${path}, which runs the bifrost command.`);
}

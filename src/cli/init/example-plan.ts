import { lstatSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Language } from "../../protocol/identity/roster.ts";
import { UsageError } from "../../server/usage-error.ts";
import { type PresetName, presets } from "./presets.ts";

const file = "plan.md";

/** A file that is there already is the user's. */
export function writeExamplePlan(root: string, preset: PresetName, language: Language): void {
  const path = join(root, file);
  const { plan, advice } = presets[preset];
  try {
    if (lstatSync(path, { throwIfNoEntry: false })) {
      console.error(`Kept ${path}, so there is no example plan.`);
      return;
    }
    writeFileSync(path, plan[language], { flag: "wx" });
  } catch (error) {
    throw new UsageError(`Can't write ${path}: ${(error as Error).message}`);
  }
  console.error(`Wrote ${path}, an example. With the server running, try it: paidan plan ${file} --dry-run`);
  if (advice) console.error(advice);
}

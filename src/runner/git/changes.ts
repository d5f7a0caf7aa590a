import { lstat, readFile } from "node:fs/promises";
import { join } from "node:path";
import { workLimits } from "../../api/basics.ts";
import type { Checkout, FileContent } from "./checkout.ts";
import { GitError, itemsOf } from "./git.ts";

// Git would wait for ever on a `.gitignore` that is a named pipe.
const timeout = 60_000;

export interface Wanted {
  isOutput(path: string): boolean;
  /** One test for each output of the dispatch. */
  outputs: ((path: string) => boolean)[];
  /** Paths to deliver even if the program left them alone. */
  always: string[];
}

export interface Changes {
  /** Only files within the outputs. */
  files: FileContent[];
  /** What keeps the work from being delivered, worded for the program. */
  faults: string[];
}

export function listOf(paths: string[]): string {
  const shown = paths.slice(0, 20).join(", ");
  return paths.length > 20 ? `${shown} and ${paths.length - 20} more` : shown;
}

/** Each path that differs from what the folder began as, and whether it is gone. Ignored files are left out. */
async function changedPaths(checkout: Checkout): Promise<Map<string, boolean>> {
  await checkout.dropSettings();
  // To look into a submodule, git would read the configuration that it found there.
  const args = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all"];
  const lines = itemsOf(await checkout.git(args, { timeout }));
  return new Map(lines.filter((line) => line[1] !== " ").map((line) => [line.slice(3), line[1] === "D"]));
}

/** `.gitignore` keeps build products out of a delivery, but not an output that has no other file. */
async function ignoredOutputs(checkout: Checkout, { outputs }: Wanted, changed: string[]): Promise<string[]> {
  const list = async (...flags: string[]) => itemsOf(await checkout.git(["ls-files", "-z", ...flags], { timeout }));
  const untouched = outputs.filter((covers) => !changed.some(covers));
  const tracked = untouched.length > 0 ? await list() : [];
  const missing = untouched.filter((covers) => !tracked.some(covers));
  if (missing.length === 0) return [];
  return (await list("--others")).filter((path) => missing.some((covers) => covers(path)));
}

async function readChanges(checkout: Checkout, wanted: Wanted): Promise<Changes> {
  const changed = await changedPaths(checkout);
  for (const path of await ignoredOutputs(checkout, wanted, [...changed.keys()])) changed.set(path, false);
  for (const path of wanted.always) if (!changed.has(path)) changed.set(path, !(await checkout.has(path)));
  const faults: string[] = [];
  const refused = [...changed.keys()].filter((path) => !wanted.isOutput(path));
  const isNamed = (path: string) => wanted.outputs.some((covers) => covers(path));
  const [outside, barred] = [refused.filter((path) => !isNamed(path)), refused.filter(isNamed)];
  if (outside.length > 0) faults.push(`These changes were outside the outputs, and were undone: ${listOf(outside)}`);
  if (barred.length > 0) {
    const rule = "No runner may deliver a workflow, the roster, a record or a name that some systems can't check out.";
    faults.push(`${rule} These were undone: ${listOf(barred)}`);
  }
  for (const path of refused) changed.delete(path);
  const tooLarge = (what: string): Changes => ({
    files: [],
    faults: [...faults, `One delivery holds at most ${what}. Yours held more, so your changes were undone.`],
  });
  if (changed.size > workLimits.files) return tooLarge(`${workLimits.files} files`);
  const files: FileContent[] = [];
  const irregular: string[] = [];
  let bytes = 0;
  for (const [path, isGone] of changed) {
    const file = join(checkout.tree, path);
    const stats = isGone ? undefined : await lstat(file).catch(() => undefined);
    bytes += stats?.size ?? 0;
    if (bytes > workLimits.bytes) return tooLarge(`${workLimits.bytes / 1024 / 1024} MB`);
    const content = stats?.isFile() ? await readFile(file, "base64").catch(() => undefined) : undefined;
    if (isGone) files.push({ path, content: null, executable: false });
    else if (stats && content !== undefined) files.push({ path, content, executable: (stats.mode & 0o100) !== 0 });
    else irregular.push(path);
  }
  if (irregular.length > 0) {
    const rule = "Only readable plain files with UTF-8 names can be delivered, and no links or nested repositories.";
    faults.push(`${rule} These were undone: ${listOf(irregular)}`);
  }
  return { files, faults };
}

/** What a program has left in its checkout. Commits, branches and settings that it made there play no part. */
export async function changesIn(checkout: Checkout, wanted: Wanted): Promise<Changes> {
  const unreadable = (cause: string): Changes => ({
    files: [],
    faults: [`The working folder can't be read: ${cause}`],
  });
  if (!(await lstat(checkout.tree).catch(() => undefined))?.isDirectory())
    return unreadable("it was moved or removed.");
  return readChanges(checkout, wanted).catch((error) =>
    error instanceof GitError ? unreadable(error.message) : Promise.reject(error),
  );
}

/** The stamp of a folder in which nothing has changed. */
export const unchanged = "0 0";

/** Differs from one call to the next if the program has changed a file meanwhile. */
export async function changeStamp(checkout: Checkout): Promise<string> {
  const paths = [...(await changedPaths(checkout)).keys()];
  const times = paths.slice(0, workLimits.files).map((path) =>
    lstat(join(checkout.tree, path)).then(
      ({ ctimeMs }) => ctimeMs,
      () => 0,
    ),
  );
  return `${paths.length} ${Math.max(0, ...(await Promise.all(times)))}`;
}

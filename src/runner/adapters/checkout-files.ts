import { lstat, mkdir, readFile, realpath, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { decodeText } from "../../text/decode.ts";
import type { Run } from "./adapter.ts";
import { withoutOpeningReasoning } from "./answer.ts";

// The runner reads and writes here on a model's word and with its own rights, so every path is followed to its end first.

const maxReadBytes = 5_000_000;

async function followLinks(path: string): Promise<string> {
  // A link to nothing is found by lstat, and then fails in realpath as it should.
  if (await lstat(path).catch(() => undefined)) return realpath(path);
  return join(await followLinks(dirname(path)), basename(path));
}

/** Where a path really leads, and its name from the top of the checkout. */
export async function locate(run: Run, typed: string): Promise<{ path: string; name: string }> {
  if (typed.length > 4096 || typed.includes("\0")) throw new Error("That is not a path.");
  const top = await realpath(run.checkout);
  const path = await followLinks(resolve(top, typed));
  const parts = relative(top, path).split(sep);
  if (parts[0] === "..") throw new Error(`${typed} is outside the checkout.`);
  if (parts.some((part) => part.toLowerCase() === ".git")) throw new Error(`${typed} belongs to git.`);
  return { path, name: parts.join("/") };
}

/** Where a path that this run may change really leads. */
export async function locateOutput(run: Run, typed: string): Promise<string> {
  if (run.kind !== "write") throw new Error("This job changes no files.");
  const { path, name } = await locate(run, typed);
  if (!run.isOutput(name)) throw new Error(`${name} is not among the outputs: ${run.outputs.join(", ")}`);
  return path;
}

export async function readText(run: Run, typed: string): Promise<string> {
  const { path } = await locate(run, typed);
  const stats = await lstat(path);
  if (!stats.isFile()) throw new Error(`${typed} is not a file.`);
  if (stats.size > maxReadBytes) throw new Error(`${typed} is larger than 5 MB.`);
  const text = decodeText(await readFile(path));
  if (text === undefined) throw new Error(`${typed} is not text.`);
  return text;
}

export async function writeText(run: Run, typed: string, content: string): Promise<void> {
  const path = await locateOutput(run, typed);
  const stats = await lstat(path).catch(() => undefined);
  if (stats && !stats.isFile()) throw new Error(`${typed} is not a file.`);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, withoutOpeningReasoning(content));
}

export async function deleteFile(run: Run, typed: string): Promise<void> {
  // Deleting a link must not delete what it leads to.
  const folder = await locate(run, dirname(typed));
  const path = join(folder.path, basename(typed));
  if ((await locateOutput(run, path)) !== path) throw new Error(`${typed} is a link.`);
  await rm(path);
}

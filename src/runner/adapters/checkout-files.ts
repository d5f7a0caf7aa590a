import { isUtf8 } from "node:buffer";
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

async function readBytes(run: Run, typed: string): Promise<Buffer> {
  const { path } = await locate(run, typed);
  const stats = await lstat(path);
  if (!stats.isFile()) throw new Error(`${typed} is not a file.`);
  if (stats.size > maxReadBytes) throw new Error(`${typed} is larger than 5 MB.`);
  return readFile(path);
}

export async function readText(run: Run, typed: string): Promise<string> {
  const text = decodeText(await readBytes(run, typed));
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

/** Leaves every other byte as it was. Models type LF, whatever the file has. */
export async function replaceText(run: Run, typed: string, passage: string, replacement: string): Promise<void> {
  const path = await locateOutput(run, typed);
  const bytes = await readBytes(run, typed);
  if (!isUtf8(bytes)) throw new Error(`${typed} is not UTF-8. Write all of it instead.`);
  const text = bytes.toString();
  const isCrlf = text.includes("\r\n") && !/(?<!\r)\n/.test(text);
  const asInFile = (words: string) => (isCrlf ? words.replace(/\r?\n/g, "\r\n") : words);
  const parts = text.split(asInFile(passage));
  if (parts.length !== 2) throw new Error(`The passage occurs ${parts.length - 1} times, and must occur once.`);
  await writeFile(path, parts.join(asInFile(withoutOpeningReasoning(replacement))));
}

export async function deleteFile(run: Run, typed: string): Promise<void> {
  const path = await locateOutput(run, typed);
  // Deleting a link must not delete what it leads to.
  if ((await lstat(resolve(run.checkout, typed))).isSymbolicLink()) throw new Error(`${typed} is a link.`);
  await rm(path);
}

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** The path of a program that a slow tier needs, under any of its names. The first name is also Debian's package. */
export function requireProgram(...names: string[]): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const path = names.flatMap((name) => folders.map((folder) => join(folder, name))).find((each) => existsSync(each));
  if (!path) throw new Error(`This test needs ${names[0]} on PATH. On Debian: apt-get install ${names[0]}`);
  return path;
}

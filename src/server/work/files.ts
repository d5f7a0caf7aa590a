import { isUtf8 } from "node:buffer";
import type { z } from "zod";
import { workLimits } from "../../api/basics.ts";
import type { deliveryInput } from "../../api/work.ts";
import { blobHash } from "../../github/read/blobs.ts";
import type { Tree } from "../../protocol/model/facts.ts";
import { type Outputs, pathChecker } from "../../protocol/work/outputs.ts";
import type { WorkRefusal } from "../../protocol/work/refusals.ts";
import { decodeText } from "../../text/decode.ts";
import { holdsSecret, redactPaths } from "../../text/secrets.ts";
import { badRequest } from "../api/errors.ts";

/** A file of a delivery. `entry` is as a tree lists it, and null for a deletion. */
export interface DeliveredFile {
  path: string;
  bytes: Buffer;
  entry: string | null;
}

export function decodeFiles(files: z.output<typeof deliveryInput>["files"]): DeliveredFile[] {
  return files.map(({ path, content, executable }, index) => {
    const bytes = Buffer.from(content ?? "", "base64");
    if (content === null) return { path, bytes, entry: null };
    // Node skips what it can't decode, which would turn plain text into a few wrong bytes.
    if (bytes.toString("base64") !== content.replace(/\r?\n/g, ""))
      throw badRequest(`files.${index}.content is not base64.`);
    return { path, bytes, entry: `${blobHash(bytes)}${executable ? ":100755" : ""}` };
  });
}

/** Only text can go inline in a tree. */
export function isInline(bytes: Buffer): boolean {
  return isUtf8(bytes) && !bytes.includes(0);
}

export function checkSize(files: DeliveredFile[]): WorkRefusal | undefined {
  const amounts = {
    files: files.length,
    bytes: files.reduce((sum, { bytes }) => sum + bytes.length, 0),
    binaryFiles: files.filter(({ bytes }) => !isInline(bytes)).length,
  };
  const what = (["files", "bytes", "binaryFiles"] as const).find((each) => amounts[each] > workLimits[each]);
  return what && { code: "delivery-too-large", what, limit: workLimits[what] };
}

export async function checkPaths(files: DeliveredFile[], outputs: Outputs): Promise<WorkRefusal | undefined> {
  const paths = files.map(({ path }) => path);
  const secret = (await redactPaths(paths)).filter((safe, index) => safe !== paths[index]);
  if (secret.length > 0) return { code: "secret-in-delivery", paths: secret };
  const [faultOf, seen] = [pathChecker(outputs), new Set<string>()];
  const faults = paths.map((path) => (seen.has(path) ? "bad-path" : seen.add(path) && faultOf(path)));
  const code = (["bad-path", "protected-path", "outside-outputs"] as const).find((each) => faults.includes(each));
  return code && { code, paths: paths.filter((_, index) => faults[index] === code) };
}

export function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

/** In a tree, a file replaces the folder of its name with all that is in it, and the other way round. */
export function checkClashes(before: Tree, changes: Map<string, string | null>): WorkRefusal | undefined {
  const after = new Set([...before.keys(), ...changes.keys()].filter((path) => changes.get(path) !== null));
  const paths = [...new Set([...after].flatMap(foldersAbove))].filter((folder) => after.has(folder));
  return paths.length > 0 ? { code: "path-clash", paths } : undefined;
}

// The scanner gives up on a long text. The overlap is longer than any key.
const scan = { length: 256 * 1024, overlap: 16 * 1024 };

async function holdsAnySecret(text: string): Promise<boolean> {
  for (let start = 0; start < text.length; start += scan.length) {
    if (await holdsSecret(text.slice(start, start + scan.length + scan.overlap))) return true;
  }
  return false;
}

function textOf(bytes: Buffer): string {
  return decodeText(bytes) ?? bytes.toString("latin1");
}

/** A secret that the file already had, such as a test's sample key, is not the delivery's doing. */
export async function checkSecrets(
  files: DeliveredFile[],
  readEarlier: (path: string) => Promise<Buffer[]>,
): Promise<WorkRefusal | undefined> {
  const paths: string[] = [];
  for (const { path, bytes } of files) {
    const text = textOf(bytes);
    if (!(await holdsAnySecret(text))) continue;
    const known = new Set((await readEarlier(path)).flatMap((earlier) => textOf(earlier).split(/\r?\n/)));
    // A key's frame stays, or a new key between the old frame's lines would not be seen for one.
    const added = text
      .split(/\r?\n/)
      .filter((line) => !known.has(line) || /^\W*-----(BEGIN|END) [A-Z ]+-----\W*$/.test(line));
    if (await holdsAnySecret(added.join("\n"))) paths.push(path);
  }
  return paths.length > 0 ? { code: "secret-in-delivery", paths } : undefined;
}
